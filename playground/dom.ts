/** Building the page. Strings only ever become text nodes, so markup in a source stays text. */
import type { Diagnostic } from "../src/index.ts";

export const byId = <Type extends Element = HTMLElement>(id: string): Type => document.querySelector(`#${id}`) as Type;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const figure = (value: string | number, label: string): HTMLElement =>
  element("span", { className: "figure" }, element("b", {}, value.toLocaleString("en")), ` ${label}`);

export const problemText = ({ file, line, column, message }: Diagnostic): string =>
  `${line > 0 ? `${file}:${line}:${column}: ` : ""}${message}`;
