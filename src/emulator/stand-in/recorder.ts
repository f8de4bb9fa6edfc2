/** The stand-ins of one run, and the effects that they have seen. */
import { Format, Role } from "../../isa/instruction-info.ts";
import { AccessKind } from "../../isa/memory/access.ts";
import { ExportTarget } from "../../isa/memory/exports.ts";
import type { Dimension } from "../../isa/memory/images.ts";
import { Unit } from "../../isa/registers.ts";
import { field } from "../alu/bits.ts";
import { Queue } from "../counters.ts";
import { hex } from "../fault.ts";
import { type Binder, type Execute, type Instruction, unitsOf } from "../instruction.ts";
import type { StandIn } from "../machine.ts";
import { isScratchLike } from "../memory/buffer.ts";
import { joinAddress, SHARED_BASE, WORD_RANGE } from "../memory/regions.ts";
import { mix } from "../random.ts";
import type { Wave } from "../wave.ts";
import { bindImage } from "./images.ts";
import { bindInterpolation } from "./interpolation.ts";
import { SeededMemory } from "./memory.ts";

/**
 * Words by a description of where they went, such as `lane 3 export 12.x` or `lane 0 store 0x1f40`. Nothing in it
 * depends on which registers or instructions were chosen, so two compilations of one program should agree.
 */
export type Effects = Map<string, number>;

/** Where the stand-ins for buffers lie, and for the scratch of a shader that makes its own descriptor. */
const BUFFERS = 0x80000 * WORD_RANGE;
const LANE_SCRATCH = 0x100000 * WORD_RANGE;

/** What compilers make of a global pointer on processors without flat instructions. */
const isPlainPointer = (descriptor: Int32Array): boolean => descriptor[2] === -1 && (descriptor[3] & 0xffff) === 0xf000;

const FREE_VGPRS = 3;

export class Recorder implements StandIn {
  readonly effects: Effects = new Map();
  readonly global: SeededMemory;
  readonly lds: SeededMemory | undefined;
  private readonly occurrences = new Map<string, number>();

  /** Where a kernel's variables lie in LDS is the compiler's choice, so only a shader's LDS is seeded and recorded. */
  constructor(
    readonly seed: number,
    seedsLds: boolean,
    readonly dimension: Dimension | undefined,
    readonly hasHelperLanes: boolean,
  ) {
    this.global = new SeededMemory("global", seed);
    this.lds = seedsLds ? new SeededMemory("lds", seed) : undefined;
  }

  binderOf({ info, operation, target }: Instruction): Binder | undefined {
    if (info.row.image) return (inst) => bindImage(inst, this);
    if (info.format === Format.Export) return (inst) => this.bindExport(inst);
    if (/^V_INTERP|_PARAM_LOAD/.test(operation)) return (inst) => bindInterpolation(inst, this.seed);
    if (operation !== "S_SENDMSG" && operation !== "S_SENDMSGHALT") return undefined;
    return (inst) => (wave) => {
      const message = inst.field(Role.Simm16);
      if (message !== FREE_VGPRS || !target.canReleaseVgprs)
        this.recordEach(`message ${hex(message)}`, wave.scalars[Unit.M0]);
      wave.counters.issue(Queue.Message, inst, []);
    };
  }

  /** Each descriptor and index has its own 4 GiB, with no range check, swizzling or stride. */
  bufferAddress(descriptor: Int32Array, index: number, offset: number, lane: number): number {
    if (isScratchLike(descriptor)) return LANE_SCRATCH + lane * WORD_RANGE + (offset >>> 0);
    if (isPlainPointer(descriptor)) return joinAddress(descriptor[0], descriptor[1] & 0xffff) + (offset >>> 0);
    return BUFFERS + field(descriptor.reduce(mix, index), 0, 19) * WORD_RANGE + (offset >>> 0);
  }

  /** A store is kept by lane, since lanes that collide may do so in any order. One lane may do an atomic for all. */
  recordStore(wave: Wave, inst: Instruction, lane: number, address: number, bytes: number, value: number): void {
    const isLds = address >= SHARED_BASE && address < SHARED_BASE + WORD_RANGE;
    if (address >= LANE_SCRATCH || (isLds && !this.lds)) return;
    const who = inst.info.row.access?.kind === AccessKind.Atomic ? "atomic" : `${laneName(wave, lane)} store`;
    for (let i = 0; i < bytes; i++) {
      const within = (address + i) & 3;
      const key = `${who} ${isLds ? "lds " : ""}${hex(address + i - within - (isLds ? SHARED_BASE : 0))}`;
      const old = this.effects.get(key) ?? 0;
      this.effects.set(key, (old & ~(0xff << (8 * within))) | (field(value, 8 * i, 8) << (8 * within)));
    }
  }

  /** For an effect that a later one does not replace. */
  recordEach(key: string, word: number): void {
    const count = (this.occurrences.get(key) ?? 0) + 1;
    this.occurrences.set(key, count);
    this.effects.set(count === 1 ? key : `${key} #${count}`, word);
  }

  private bindExport(inst: Instruction): Execute {
    const target = inst.field(Role.ExportTarget);
    const enabled = inst.field(Role.Enabled);
    const channels = [0, 1, 2, 3].filter((n) =>
      inst.field(Role.Compressed) ? field(enabled, 2 * n, 2) : field(enabled, n, 1),
    );
    const units = channels.map((channel) => inst.unitAt(inst.info.slot[Role.Vdata] + channel));
    const flags =
      Number(inst.info.name.endsWith("_DONE")) | (inst.field(Role.ValidMask) << 1) | (inst.field(Role.Compressed) << 2);
    const queue =
      target >= ExportTarget.Parameter
        ? Queue.ParameterExport
        : target >= ExportTarget.Position && target <= ExportTarget.Primitive
          ? Queue.PositionExport
          : Queue.ColorExport;
    inst.reads = units;
    return (wave) => {
      const { list, count } = wave.active();
      for (const lane of list.subarray(0, count)) {
        const name = `${laneName(wave, lane)} export ${target}`;
        this.recordEach(`${name} flags`, flags);
        for (const [i, channel] of channels.entries())
          this.recordEach(`${name}.${"xyzw"[channel]}`, wave.vector(units[i])[lane]);
      }
      wave.counters.issue(queue, inst, [...units, ...unitsOf(inst.target.exec)]);
    };
  }

  recordLane(wave: Wave, lane: number, what: string, word: number): void {
    this.effects.set(`${laneName(wave, lane)} ${what}`, word);
  }
}

const laneName = (wave: Wave, lane: number): string => `lane ${wave.index * wave.size + lane}`;
