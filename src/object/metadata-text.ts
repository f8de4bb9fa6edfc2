/**
 * Metadata as the YAML of assembly files.
 *
 * LLVM's assembler guesses a scalar's type even inside quotes, so a string that looks like anything else needs its
 * tag `!str`. A general YAML writer knows neither that rule nor LLVM's layout, and takes longer than the compiler.
 */
import { isMap, type MetadataMap, type MetadataValue, PAL_REGISTERS, sortedEntries } from "./metadata.ts";
import { palRegisterName } from "./pal-registers.ts";

const VALUE_COLUMN = 17;
const LOOKS_TYPED =
  /^(|y|n|yes|no|on|off|true|false|null|~|\s*[-+]?(0[xbo][\da-f.p+-]+|[\d._]+(e[-+]?\d+)?|\.?(inf|nan)\b.*|infinity))$/i;
const PLAIN = /^[\w.][\w.^-]*( [\w.^-]+)*$/;

function stringText(text: string): string {
  // JSON leaves alone some characters that YAML takes for line breaks or forbids.
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  if (/[^ -~]/.test(text)) return JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029\ufeff]/g, escaped);
  return PLAIN.test(text) ? text : `'${text.replaceAll("'", "''")}'`;
}

function documentText(root: MetadataMap, radix: 10 | 16): string {
  const scalar = (value: MetadataValue): string => {
    if (typeof value === "string") return (LOOKS_TYPED.test(value) ? "!str " : "") + stringText(value);
    if (typeof value === "object") return isMap(value) ? "{}" : "[]";
    const isHex = radix === 16 && typeof value !== "boolean" && value > 0 && Number.isInteger(Number(value));
    return isHex ? `0x${value.toString(16)}` : String(value);
  };

  /** The lines of a collection. The first has no indentation, since it may follow a dash. */
  const block = (value: MetadataValue, indent: string, name: string): string => {
    if (typeof value !== "object") return "";
    const inner = `${indent}  `;
    if (!isMap(value)) return value.map((item) => `- ${block(item, inner, "") || `${scalar(item)}\n`}`).join(indent);
    const lines = sortedEntries(value, name === PAL_REGISTERS).map(([key, item]) => {
      const label = `${typeof key === "number" ? registerText(key) : stringText(key)}:`;
      const nested = block(item, inner, String(key));
      return nested ? `${label}\n${inner}${nested}` : `${`${label} `.padEnd(VALUE_COLUMN)}${scalar(item)}\n`;
    });
    return lines.join(indent);
  };
  return `---\n${block(root, "", "") || "{}\n"}...\n`;
}

function registerText(register: number): string {
  const name = palRegisterName(register);
  return name ? `'0x${register.toString(16)} (${name})'` : `0x${register.toString(16)}`;
}

export const hsaMetadataText = (metadata: MetadataMap): string => documentText(metadata, 10);

export const palMetadataText = (metadata: MetadataMap): string => documentText(metadata, 16);
