import type { YAMLError } from "yaml";

/** The library reports its own stack's overflow as a fault in the document. */
export const yamlComplaint = ({ code, message }: YAMLError): string =>
  code === "RESOURCE_EXHAUSTION" ? "lists and maps are nested too deeply" : message;

/**
 * Makes harmless the blanks that editors and web pages leave, and that YAML would take for content or refuse.
 * Every character keeps its index.
 */
export function withPlainBlanks(text: string): string {
  return text
    .replace(/"[^"\n]*"|'[^'\n]*'|\u00a0/g, (match) => (match.length > 1 ? match : " "))
    .replace(/^[\t ]+$/gm, (blanks) => "\n".repeat(blanks.length))
    .replace(/^ *\t[\t ]*/gm, (blanks) => " ".repeat(blanks.length));
}
