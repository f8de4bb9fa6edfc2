import type { YAMLError } from "yaml";

/** The library reports its own stack's overflow as a fault in the document. */
export const yamlComplaint = ({ code, message }: YAMLError): string =>
  code === "RESOURCE_EXHAUSTION" ? "lists and maps are nested too deeply" : message;
