import { fail } from "../../support/diagnostics.ts";
import { Global } from "../build/module-builder.ts";
import { type Metadata, MetadataNode, metadataString } from "../metadata.ts";
import { BitReader } from "./bitstream.ts";
import type { Reader } from "./reader.ts";

/** Every other record is a node of debug information. */
enum MetadataCode {
  Value = 2,
  Node = 3,
  Name = 4,
  DistinctNode = 5,
  Kind = 6,
  NamedNodes = 10,
  Strings = 35,
  GlobalAttachments = 36,
  IndexOffset = 38,
  Index = 39,
}

/** Reads a block of metadata or of its kinds, in the module or in a function. */
export function readMetadata(reader: Reader): void {
  const { metadata } = reader;
  const tuples = new Map<MetadataNode, number[]>();
  let name = "";
  reader.readBlock((code: MetadataCode) => {
    switch (code) {
      case MetadataCode.Strings:
        readStrings(reader);
        break;
      case MetadataCode.Value: {
        // Only debug information refers to an argument or an instruction.
        reader.type();
        const value = reader.values[reader.number()];
        metadata.push(typeof value === "object" ? value : null);
        break;
      }
      case MetadataCode.Kind:
        reader.metadataKinds.set(reader.number(), reader.string());
        break;
      case MetadataCode.Name:
        name = reader.string();
        break;
      case MetadataCode.NamedNodes:
        reader.module.addNamedMetadata(
          name,
          Array.from({ length: reader.remaining }, () => readNode(reader)),
        );
        break;
      case MetadataCode.GlobalAttachments: {
        const global = reader.constant(reader.number());
        readAttachments(reader, global instanceof Global ? global : reader.fail("expected a global"));
        break;
      }
      case MetadataCode.IndexOffset:
      case MetadataCode.Index:
        break;
      default: {
        const node = new MetadataNode(reader.position);
        metadata.push(node);
        if (code !== MetadataCode.Node && code !== MetadataCode.DistinctNode) break;
        tuples.set(node, reader.numbers());
      }
    }
  });
  for (const [node, ids] of tuples) {
    node.operands = ids.map((id) => (id === 0 ? null : metadataAt(reader, id - 1, node.position)));
  }
}

export function metadataAt({ metadata }: Reader, id: number, position: number): Metadata {
  return id >= 0 && id < metadata.length ? metadata[id] : fail(position, `there is no metadata ${id}`);
}

function readNode(reader: Reader): MetadataNode {
  const node = metadataAt(reader, reader.number(), reader.position);
  return node instanceof MetadataNode ? node : reader.fail("expected a node of metadata");
}

/** The rest of the record, as pairs of a kind and a node. */
export function readAttachments(reader: Reader, owner: { attach(kind: string, node: MetadataNode): void }): void {
  while (reader.remaining > 0) {
    const kind = reader.metadataKinds.get(reader.number()) ?? reader.fail("there is no such kind of metadata");
    owner.attach(kind, readNode(reader));
  }
}

/** The blob holds the strings' lengths as bits, and then their bytes. */
function readStrings(reader: Reader): void {
  const { blob, names } = reader;
  const count = reader.number();
  let start = reader.number();
  const lengths = new BitReader(blob.subarray(0, start), reader.position);
  for (let index = 0; index < count; index++) {
    const end = start + (lengths.variable(6) >>> 0);
    if (end > blob.length) reader.fail("a string runs past the end of its record");
    reader.metadata.push(metadataString(names, names.intern(blob, start, end)));
    start = end;
  }
}
