/**
 * Writes a module as assembly or as an object.
 *
 * Needs: finished functions, with physical registers, and only real instructions or those that `code.ts` lists.
 * Guarantees: the object is what an assembler makes of the assembly, since both come from the same streamer calls.
 *
 * A function is written as soon as it arrives, so that its storage can go. One that makes calls needs its callees'
 * resources, so from the first of those on, functions wait for the end.
 */

import { createTarget, type Setting, type Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { MachineModule } from "../../mir/module.ts";
import { DESCRIPTOR_SIZE } from "../../object/descriptor.ts";
import { SymbolType } from "../../object/elf.ts";
import { writeElf } from "../../object/elf-writer.ts";
import { AsmSymbol, difference } from "../../object/expression.ts";
import { link } from "../../object/link.ts";
import type { KernelMetadata } from "../../object/metadata.ts";
import { ObjectStreamer, S_NOP } from "../../object/object-streamer.ts";
import { RODATA, type SectionSpec, sectionNamed, TEXT } from "../../object/streamer.ts";
import { isGeneric } from "../../object/target-id.ts";
import { commentText, TextStreamer, withComment } from "../../object/text-streamer.ts";
import { fail, NO_POSITION } from "../../support/diagnostics.ts";
import { leftToDriver } from "../module/lds.ts";
import { CodeEmitter } from "./code.ts";
import { resourceComments } from "./comments.ts";
import { kernelMetadata, moduleMetadata } from "./hsa-metadata.ts";
import type { Listing } from "./listing.ts";
import { PalMetadata } from "./pal-metadata.ts";
import { describeProgram, type FunctionStats, type Program, summarize } from "./program.ts";
import { addCallees, measure, type Resources } from "./resources.ts";
import { mesaConfig, mesaKernelHeader } from "./shader-registers.ts";
import { GlobalSymbols } from "./symbols.ts";
import { DataEmitter } from "./variables.ts";

const ENTRY_ALIGNMENT = 256;
const S_CODE_END = 0xbf9f0000;
const CONFIG = sectionNamed(".AMDGPU.config");
const COMMENTS = sectionNamed(".AMDGPU.csdata");
const STACK_NOTE = sectionNamed(".note.GNU-stack");

export class ModuleEmitter {
  readonly stats: FunctionStats[] = [];
  private readonly out: TextStreamer | ObjectStreamer;
  private readonly target: Target;
  private readonly version: number;
  private readonly symbols: GlobalSymbols;
  private readonly code: CodeEmitter;
  private readonly waiting = new Map<MachineFunction, Resources>();
  private readonly callable = new Map<string, Resources>();
  private readonly kernels: KernelMetadata[] = [];
  private readonly pal: PalMetadata | undefined;

  constructor(
    private readonly module: MachineModule,
    private readonly output: "asm" | "obj" | "hsaco",
    listing?: Listing,
  ) {
    const target = fileTarget(module);
    const out = output === "asm" ? new TextStreamer(target) : new ObjectStreamer(target);
    this.target = target;
    this.out = out;
    // Version 6 is version 5 with generic processors.
    this.version = isGeneric(target) && module.options.codeObjectVersion === 5 ? 6 : module.options.codeObjectVersion;
    this.symbols = new GlobalSymbols(module.ir, out);
    this.code = new CodeEmitter(out, this.symbols, listing);
    this.pal = target.os === "amdpal" ? new PalMetadata(module.ir) : undefined;

    out.section(TEXT);
    if (target.os === "amdhsa" || this.pal) out.targetId();
    if (target.os === "amdhsa") out.codeObjectVersion(this.version);
    this.code.inlineAssembly.emit(module.ir.inlineAsm, target, TEXT);
  }

  addFunction(fn: MachineFunction): void {
    if (fn.info.ir.linkage === "available_externally") return;
    const resources = measure(fn);
    if (!fn.info.isEntry) this.callable.set(fn.info.name, resources);
    if (resources.callees.length > 0 || this.waiting.size > 0) this.waiting.set(fn, resources);
    else this.emitFunction(fn, resources);
  }

  finish(): string | Uint8Array {
    const { out, target } = this;
    const { ir } = this.module;
    if (this.waiting.size > 0) addCallees(this.waiting, this.callable, ir);
    for (const [fn, resources] of this.waiting) this.emitFunction(fn, resources);
    if (this.stats.length > 0) this.padCode();

    const data = new DataEmitter(out, this.symbols);
    for (const variable of ir.variables) data.variable(variable);
    for (const alias of ir.aliases) data.alias(alias);
    out.position = NO_POSITION;
    for (const { name } of leftToDriver(this.module)) this.symbols.named(name);
    this.symbols.declareImports(this.output === "hsaco");
    for (const ident of new Set(ir.namedMetadata.get("llvm.ident")?.map((node) => node.string(0))))
      out.ident(ident ?? "");
    out.section(STACK_NOTE);
    if (target.os === "amdhsa") out.hsaMetadata(moduleMetadata(this.kernels, ir, target, this.version));
    else out.isaNote();
    this.pal?.emit(out);

    if (out.isText) return out.finish();
    return writeElf(this.output === "hsaco" ? link(out.finish()) : out.finish());
  }

  private emitFunction(fn: MachineFunction, resources: Resources): void {
    const { out } = this;
    const { info } = fn;
    const { os, xnack } = this.target;
    const target = fn.target.xnack === xnack ? fn.target : { ...fn.target, xnack };
    const program = info.isEntry || this.pal ? describeProgram(fn, target, resources) : undefined;
    const section = info.ir.section ? sectionNamed(info.ir.section, TEXT.flags) : TEXT;
    const number = this.stats.length;
    out.position = info.ir.position;
    if (program && (os === "mesa3d" || os === "none")) {
      out.section(CONFIG);
      for (const word of mesaConfig(program)) out.integer(4, word);
    }
    const symbol = this.startFunction(fn, section, os === "mesa3d" && info.isKernel ? program : undefined);
    const codeSize = this.code.emit(fn, number, section);
    fn.releaseStorage();

    out.position = info.ir.position;
    if (program && os === "amdhsa") {
      if (!info.isKernel) fail(info.ir.position, `'${info.name}' is a shader, which HSA cannot start`);
      out.section(RODATA);
      out.align(DESCRIPTOR_SIZE, 0);
      out.kernel(symbol, program.descriptor, target);
      out.section(section);
      this.kernels.push(kernelMetadata(program, symbol.name, this.module.ir, this.version));
    }
    if (program) this.pal?.add(program, symbol.name);
    const end = new AsmSymbol(`.Lfunc_end${number}`);
    out.label(end);
    out.size(symbol, difference(end, symbol));

    const stats = summarize(info, target, resources, codeSize);
    this.stats.push(stats);
    if (!out.isText) return;
    out.line(withComment("", "-- End function"));
    out.section(COMMENTS);
    out.line(resourceComments(stats, resources, target, info.isEntry ? program : undefined));
  }

  private startFunction({ info }: MachineFunction, section: SectionSpec, withHeader: Program | undefined): AsmSymbol {
    const { out } = this;
    out.section(section);
    if (out.isText) out.remark(`-- Begin function ${commentText(info.name)}`);
    const symbol = this.symbols.declare(info.ir);
    out.align(Math.max(info.isEntry ? ENTRY_ALIGNMENT : 4, info.ir.align));
    out.type(symbol, SymbolType.Function);
    if (withHeader) out.type(symbol, SymbolType.HsaKernel);
    if (out.isText) out.remark(`@${commentText(info.name)}`);
    out.label(symbol);
    if (withHeader) out.kernelHeader(mesaKernelHeader(withHeader));
    return symbol;
  }

  /** Instruction prefetch reads some cache lines past the last instruction. Mesa pads for itself. */
  private padCode(): void {
    const { out, target } = this;
    const prefetches = target.generation >= 10 || target.hasUnifiedRegisterFile;
    if (!prefetches || (target.os !== "amdhsa" && target.os !== "amdpal")) return;
    const line = target.generation >= 11 ? 128 : 64;
    const [word, lines] = target.generation >= 10 ? [S_CODE_END, 3] : [S_NOP, 16];
    out.section(TEXT);
    out.align(line, word, 4);
    out.fill((lines * line) / 4, 4, word);
  }
}

/** The target id must cover every function, so it takes from them what the options leave open. */
function fileTarget(module: MachineModule): Target {
  let target = module.target;
  for (const fn of module.ir.functions) {
    const own = fn.body && module.targetOf(fn);
    if (!own || own === target) continue;
    if (target.processor.elfMachine === 0) target = createTarget({ triple: target.triple, cpu: own.name });
    for (const setting of ["xnack", "sramEcc"] as const) {
      if (!isChosen(own[setting]) || own[setting] === target[setting] || target[setting] === "unsupported") continue;
      if (isChosen(target[setting]))
        fail(fn.position, `'${fn.name}' sets ${setting.toLowerCase()} unlike the rest of the module`);
      target = { ...target, [setting]: own[setting] };
    }
  }
  return target;
}

const isChosen = (setting: Setting): boolean => setting === "on" || setting === "off";
