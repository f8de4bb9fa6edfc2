/** The directives that describe a whole file's target and kernels. */
import { parseDocument, visit } from "yaml";
import { Char } from "../../mc/cursor.ts";
import { fail, type Position } from "../../support/diagnostics.ts";
import { alignUp } from "../../support/integers.ts";
import { checkLimit, Limit } from "../../support/limits.ts";
import { didYouMean } from "../../support/spelling.ts";
import { withPlainBlanks, yamlComplaint } from "../../support/yaml.ts";
import {
  type DescriptorField,
  defaultDescriptor,
  descriptorFields,
  impliedUserSgprs,
  type KernelDescriptor,
  sgprExcess,
  totalSgprs,
} from "../descriptor.ts";
import { SymbolType } from "../elf.ts";
import { defaultHeader, headerFields, setHeaderFields } from "../kernel-header.ts";
import { checkHsaMetadata, isMap, type MetadataMap, type MetadataValue, PAL_REGISTERS } from "../metadata.ts";
import { CODE_OBJECT_VERSIONS, mayBeOn, targetId } from "../target-id.ts";
import type { Assembler, Directive } from "./assembler.ts";
import { readAlignment } from "./directives.ts";
import { Mark } from "./reader.ts";

const FIELD_PREFIX = ".amdhsa_";
const encoder = new TextEncoder();

/** Calls `line` with the first word of each line up to the directive `end`. After a fault, skips to there. */
function readBlock(asm: Assembler, end: string, line: (word: string, start: Position) => void): void {
  const { cursor } = asm;
  const first = cursor.position;
  const last = findEnd(asm, end);
  try {
    for (cursor.position = first; cursor.position < last; cursor.skipLine()) {
      if (cursor.atEndOfStatement() || cursor.ahead(0) === Char.Hash) continue;
      const start = cursor.position;
      line(asm.name(), start);
      asm.endStatement();
    }
  } finally {
    cursor.position = last;
    cursor.eatWord(end);
  }
}

/** Moves past the directive `end`, and returns where its line starts. */
function findEnd({ cursor, start }: Assembler, end: string): Position {
  for (cursor.skipLine(); cursor.position < cursor.bytes.length; cursor.skipLine()) {
    const lineStart = cursor.position;
    if (cursor.eatWord(end)) return lineStart;
  }
  fail(start, `'${end}' is missing`);
}

function readKernel(asm: Assembler): void {
  const { target } = asm;
  const code = asm.symbol();
  const descriptor = defaultDescriptor(target);
  const given = new Map<DescriptorField, Position>();
  readBlock(asm, ".end_amdhsa_kernel", (word, start) => {
    const name = word.slice(FIELD_PREFIX.length) as DescriptorField;
    if (!word.startsWith(FIELD_PREFIX) || !Object.hasOwn(descriptorFields, name)) {
      const names = Object.keys(descriptorFields).map((field) => FIELD_PREFIX + field);
      fail(start, `unknown kernel directive '${word}'${didYouMean(word, names)}`);
    }
    if (given.has(name)) fail(start, `'${word}' is given twice`);
    if (!descriptorFields[name].exists(target)) fail(start, `${target.name} has no '${word}'`);
    given.set(name, start);
    descriptor[name] = asm.integer(0, 2 ** descriptorFields[name].width - 1);
  });
  if (!given.has("user_sgpr_count")) descriptor.user_sgpr_count = impliedUserSgprs(descriptor);
  checkKernel(asm, descriptor, given);
  asm.out.kernel(code, descriptor, target);
}

function checkKernel(
  { target, start }: Assembler,
  kernel: KernelDescriptor,
  given: Map<DescriptorField, Position>,
): void {
  const check = (name: DescriptorField, holds: boolean, rule: string): void => {
    if (!holds) fail(given.get(name) ?? start, `'${FIELD_PREFIX}${name}' ${rule}`);
  };
  for (const name of ["next_free_vgpr", "next_free_sgpr", "accum_offset"] as const) {
    check(name, given.has(name) || !descriptorFields[name].exists(target), "is required");
  }
  const { next_free_vgpr: vgprs, accum_offset: accumOffset, user_sgpr_count: userSgprs } = kernel;
  const maxVgprs = target.hasUnifiedRegisterFile ? 512 : 256;
  check("next_free_vgpr", vgprs <= maxVgprs, `must be at most ${maxVgprs}`);
  const excess = sgprExcess(target, kernel.next_free_sgpr, totalSgprs(kernel, target));
  check("next_free_sgpr", excess <= 0 || target.sgprFileSize === 0, `is ${excess} more than ${target.name} allows`);
  const implied = impliedUserSgprs(kernel);
  check(
    "user_sgpr_count",
    userSgprs >= implied && userSgprs < 32,
    `must be from ${implied}, for the enabled inputs, to 31`,
  );
  check(
    "reserve_xnack_mask",
    kernel.reserve_xnack_mask === +mayBeOn(target.xnack),
    "must agree with the target's xnack",
  );
  check("shared_vgpr_count", !kernel.shared_vgpr_count || !kernel.wavefront_size32, "needs wave64");
  check("inst_pref_size", kernel.inst_pref_size < 64 || target.generation >= 12, "must be at most 63");
  if (!target.hasUnifiedRegisterFile) return;
  const most = Math.min(alignUp(Math.max(vgprs, 1), 4), 256);
  const isValid = accumOffset % 4 === 0 && accumOffset >= 4 && accumOffset <= most;
  check("accum_offset", isValid, `must be a multiple of 4 from 4 to ${most}`);
}

function readKernelHeader(asm: Assembler): void {
  const words = defaultHeader(asm.target);
  readBlock(asm, ".end_amd_kernel_code_t", (name, start) => {
    if (!Object.hasOwn(headerFields, name))
      fail(start, `unknown field '${name}'${didYouMean(name, Object.keys(headerFields))}`);
    const { width } = headerFields[name as keyof typeof headerFields];
    asm.expect(Mark.Equals);
    setHeaderFields(words, { [name]: asm.integer(width === 32 ? -(2 ** 31) : 0, 2 ** width - 1) });
  });
  asm.out.kernelHeader(words);
}

function readYaml(asm: Assembler, end: string): MetadataMap {
  const first = asm.cursor.position;
  const text = asm.cursor.text(first, findEnd(asm, end));
  const stringTag = { tag: "!str", resolve: (scalar: string) => scalar };
  const document = parseDocument(withPlainBlanks(text), {
    customTags: [stringTag],
    intAsBigInt: true,
    prettyErrors: false,
    logLevel: "error",
  });
  const [error] = document.errors;
  if (error)
    fail(first + encoder.encode(text.slice(0, error.pos[0])).length, `invalid metadata: ${yamlComplaint(error)}`);
  visit(document, { Alias: () => fail(asm.start, "invalid metadata: aliases are not supported") });
  const metadata = normalize(document.toJS(), "", asm, 0);
  return isMap(metadata) ? metadata : fail(asm.start, "invalid metadata: expected a map");
}

/** Narrows integers, and reads register keys such as `0x2c0a (SPI_SHADER_PGM_RSRC1_PS)`. */
function normalize(value: MetadataValue | undefined, name: string, asm: Assembler, depth: number): MetadataValue {
  const position = asm.start;
  checkLimit(position, depth, Limit.MetadataNesting, "levels in metadata");
  if (value === null || value === undefined) fail(position, `invalid metadata: '${name}' has no value`);
  if (typeof value === "bigint") {
    if (Number.isSafeInteger(Number(value))) return Number(value);
    const isHash = asm.target.os === "amdpal" && BigInt.asUintN(64, value) === value;
    return isHash ? value : fail(position, `invalid metadata: '${name}' is too large`);
  }
  if (Array.isArray(value)) return value.map((item) => normalize(item, name, asm, depth + 1));
  if (!isMap(value)) return value;
  const keyOf = (key: string): string | number => {
    if (name !== PAL_REGISTERS) return key;
    return /^(0x[\da-f]+|\d+)( |$)/i.test(key)
      ? Number(key.split(" ")[0])
      : fail(position, `invalid register '${key}'`);
  };
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [keyOf(key), normalize(item, key, asm, depth + 1)]),
  );
}

function checkTargetId(asm: Assembler): void {
  const [start, stated, actual] = [asm.cursor.start(), asm.string(), targetId(asm.target)];
  // The vendor changes nothing, and an absent system has two spellings.
  const essence = (id: string): string => id.replace(/^amdgcn-\w*|unknown/g, "");
  if (essence(stated) !== essence(actual)) fail(start, `the file is for '${stated}', but the target is '${actual}'`);
}

const onlyFor =
  (os: string, directive: Directive): Directive =>
  (asm) => {
    directive(asm);
    if (asm.target.os !== os) fail(asm.start, `this directive needs the triple amdgcn-amd-${os}`);
  };

export const amdgpuDirectives = (): Record<string, Directive> => ({
  ".amdgcn_target": (asm) => {
    checkTargetId(asm);
    asm.out.targetId();
  },
  ".amd_amdgpu_isa": (asm) => {
    checkTargetId(asm);
    asm.out.isaNote();
  },
  ".amdhsa_code_object_version": (asm) =>
    asm.out.codeObjectVersion(asm.integer(Math.min(...CODE_OBJECT_VERSIONS), Math.max(...CODE_OBJECT_VERSIONS))),
  ".amdhsa_kernel": onlyFor("amdhsa", readKernel),
  ".amdgpu_metadata": onlyFor("amdhsa", (asm) =>
    asm.out.hsaMetadata(checkHsaMetadata(readYaml(asm, ".end_amdgpu_metadata"), asm.start)),
  ),
  ".amdgpu_pal_metadata": onlyFor("amdpal", (asm) => asm.out.palMetadata(readYaml(asm, ".end_amdgpu_pal_metadata"))),
  ".amd_amdgpu_pal_metadata": onlyFor("amdpal", (asm) => {
    const words: number[] = [];
    do words.push(asm.integer(0, 2 ** 32 - 1));
    while (asm.cursor.eat(Char.Comma));
    if (words.length % 2) fail(asm.start, "expected pairs of registers and values");
    asm.out.palRegisters(words);
  }),
  ".amd_kernel_code_t": readKernelHeader,
  ".amdgpu_hsa_kernel": (asm) => asm.out.type(asm.symbol(), SymbolType.HsaKernel),
  ".amdgpu_lds": (asm) => {
    const symbol = asm.symbol();
    asm.expect(Char.Comma);
    asm.out.lds(symbol, asm.integer(0, asm.target.ldsSize), asm.cursor.eat(Char.Comma) ? readAlignment(asm) : 4);
  },
});
