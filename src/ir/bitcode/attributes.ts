import { checkAlignment } from "../../support/limits.ts";
import { AttributeSet } from "../attributes.ts";
import {
  type AttributeInfo,
  addAttribute,
  attributeInfos,
  setNumber,
  setString,
  setType,
} from "../build/attribute-table.ts";
import { readRange } from "./constants.ts";
import { emptyAttributeList, type Reader } from "./reader.ts";

enum AttributeForm {
  Plain = 0,
  Number = 1,
  Key = 3,
  KeyAndValue = 4,
  Type = 6,
  Range = 7,
  Ranges = 8,
}

export interface AttributeGroup {
  /** -1 for the function, 0 for its result, and then the parameters. */
  readonly slot: number;
  readonly set: AttributeSet;
}

let byNumber: Map<number, AttributeInfo> | undefined;

export function readAttributeGroups(reader: Reader, groups: Map<number, AttributeGroup>): void {
  reader.readBlock(() => {
    const id = reader.number();
    const group = { slot: reader.word(), set: new AttributeSet() };
    while (reader.remaining > 0) readAttribute(reader, group.set);
    groups.set(id, group);
  });
}

function readAttribute(reader: Reader, set: AttributeSet): void {
  const form: AttributeForm = reader.number();
  if (form === AttributeForm.Key || form === AttributeForm.KeyAndValue) {
    setString(set, reader.terminatedString(), form === AttributeForm.Key ? "" : reader.terminatedString());
    return;
  }
  byNumber ??= new Map(attributeInfos().map((info) => [info.bitcode, info]));
  const number = reader.number();
  const info =
    byNumber.get(number) ?? reader.fail(`there is no attribute ${number}; is this bitcode newer than LLVM 22?`);
  const { name } = info;
  addAttribute(set, info);
  if (form === AttributeForm.Number) {
    // The high word of `memory` is a version.
    const value = name === "memory" ? reader.word() : reader.number();
    setNumber(set, name, name.startsWith("align") ? checkAlignment(reader.position, value) : value);
  } else if (form === AttributeForm.Type) setType(set, name, reader.type());
  else if (form === AttributeForm.Range) set.range = readRange(reader, reader.number());
  else if (form === AttributeForm.Ranges) {
    const count = reader.number();
    const width = reader.number();
    for (let index = 0; index < count; index++) readRange(reader, width);
  } else if (form !== AttributeForm.Plain) reader.fail(`there is no form of attribute ${form}`);
}

export function readAttributeLists(reader: Reader, groups: ReadonlyMap<number, AttributeGroup>): void {
  reader.readBlock(() => {
    const list = emptyAttributeList();
    while (reader.remaining > 0) {
      const id = reader.number();
      const { slot, set } = groups.get(id) ?? reader.fail(`there is no attribute group ${id}`);
      if (slot < 0) list.function = set;
      else if (slot === 0) list.result = set;
      else list.parameters[slot - 1] = set;
    }
    reader.attributeLists.push(list);
  });
}
