/** Every attribute that LLVM knows: where it may stand, what it may describe and what we keep of it. */

import { Attribute, type AttributeSet } from "../attributes.ts";
import type { IrType } from "../types.ts";

/** What an attribute asks of the thing that it describes, as bits. */
export enum Demand {
  None = 0,
  Function = 1 << 0,
  /** A parameter or a result. */
  Value = 1 << 1,
  NotResult = 1 << 2,
  Integer = 1 << 3,
  /** A pointer, or a vector of them. */
  Pointer = 1 << 4,
  Float = 1 << 5,
}

export interface AttributeInfo {
  readonly name: string;
  readonly bitcode: number;
  readonly flag: Attribute;
  readonly demands: Demand;
}

const PARAMETER = Demand.Value | Demand.NotResult;

/** Each entry is a name and its number in bitcode. */
const GROUPS: readonly [Demand, string][] = [
  [
    Demand.Function,
    `alwaysinline=2 inlinehint=4 minsize=6 naked=7 nobuiltin=10 noduplicate=12 noimplicitfloat=13 noinline=14
    nonlazybind=15 noredzone=16 noreturn=17 nounwind=18 optsize=19 returns_twice=23 ssp=26 sspreq=27 sspstrong=28
    sanitize_address=30 sanitize_thread=31 sanitize_memory=32 uwtable=33 builtin=35 cold=36 optnone=37 jumptable=40
    convergent=43 safestack=44 argmemonly=45 norecurse=48 inaccessiblememonly=49 inaccessiblemem_or_argmemonly=50
    allocsize=51 speculatable=53 strictfp=54 sanitize_hwaddress=55 nocf_check=56 optforfuzzing=57 shadowcallstack=58
    speculative_load_hardening=59 willreturn=61 nosync=63 sanitize_memtag=64 nomerge=66 null_pointer_is_valid=67
    mustprogress=70 nocallback=71 hot=72 noprofile=73 vscale_range=74 nosanitize_coverage=76
    disable_sanitizer_instrumentation=78 nosanitize_bounds=79 allockind=82 presplitcoroutine=83 fn_ret_thunk_extern=84
    skipprofile=85 memory=86 optdebug=88 coro_only_destroy_when_complete=90 sanitize_numerical_stability=93
    hybrid_patchable=95 sanitize_realtime=96 sanitize_realtime_blocking=97 coro_elide_safe=98 nodivergencesource=100
    sanitize_type=101 sanitize_alloc_token=104 nocreateundeforpoison=105`,
  ],
  [Demand.None, "alignstack=25"],
  [Demand.NotResult, "nofree=62 preallocated=65"],
  [Demand.Pointer, "align=1"],
  [Demand.NotResult | Demand.Pointer, "readnone=20 readonly=21 writeonly=52"],
  [Demand.Value, "inreg=5 noundef=68 range=92 noext=99"],
  [Demand.Value | Demand.Integer, "signext=24 zeroext=34"],
  [Demand.Value | Demand.Pointer, "noalias=9 nonnull=39 dereferenceable=41 dereferenceable_or_null=42"],
  [Demand.Value | Demand.Float, "nofpclass=87"],
  [PARAMETER, "returned=22 swiftself=46 immarg=60 swiftasync=75"],
  [PARAMETER | Demand.Integer, "allocalign=80"],
  [
    PARAMETER | Demand.Pointer,
    `byval=3 nest=8 nocapture=11 sret=29 inalloca=38 swifterror=47 byref=69 elementtype=77 allocptr=81 writable=89
    dead_on_unwind=91 initializes=94 captures=102 dead_on_return=103`,
  ],
];

const FLAGS: Readonly<Record<string, Attribute>> = {
  inreg: Attribute.InReg,
  zeroext: Attribute.ZeroExt,
  signext: Attribute.SignExt,
  noalias: Attribute.NoAlias,
  noundef: Attribute.NoUndef,
  nonnull: Attribute.NonNull,
  returned: Attribute.Returned,
  immarg: Attribute.ImmArg,
  readnone: Attribute.ReadNone,
  readonly: Attribute.ReadOnly,
  writeonly: Attribute.WriteOnly,
  convergent: Attribute.Convergent,
  noreturn: Attribute.NoReturn,
  norecurse: Attribute.NoRecurse,
  noinline: Attribute.NoInline,
  alwaysinline: Attribute.AlwaysInline,
  optnone: Attribute.OptNone,
  optsize: Attribute.OptSize,
  minsize: Attribute.MinSize,
  strictfp: Attribute.StrictFp,
  naked: Attribute.Naked,
  inalloca: Attribute.ForeignAbi,
  preallocated: Attribute.ForeignAbi,
  swifterror: Attribute.ForeignAbi,
};

export function attributeInfos(): AttributeInfo[] {
  return GROUPS.flatMap(([demands, entries]) =>
    entries.split(/\s+/).map((entry) => {
      const [name, bitcode] = entry.split("=");
      return { name, bitcode: Number(bitcode), flag: FLAGS[name] ?? Attribute.None, demands };
    }),
  );
}

export function addAttribute(set: AttributeSet, { flag, demands }: AttributeInfo): void {
  set.flags |= flag;
  set.demands |= demands;
}

/** Adds the value of an attribute that has a number. That of `memory` has a read and a write bit for each place. */
export function setNumber(set: AttributeSet, name: string, value: number): void {
  if (name === "align") set.align = value;
  else if (name === "alignstack") set.stackAlign = value;
  else if (name === "dereferenceable") set.dereferenceable = value;
  else if (name === "nofpclass") set.noFpClass = value;
  else if (name !== "memory") return;
  else if (value === 0) set.flags |= Attribute.ReadNone;
  else if ((value & 0xaaaaaaaa) === 0) set.flags |= Attribute.ReadOnly;
  else if ((value & 0x55555555) === 0) set.flags |= Attribute.WriteOnly;
}

/** The attributes that have a type, and the fields that keep it. */
export const TYPE_ATTRIBUTES = new Map<string, "byVal" | "byRef" | "structRet" | "elementType" | undefined>([
  ["byval", "byVal"],
  ["byref", "byRef"],
  ["sret", "structRet"],
  ["elementtype", "elementType"],
  ["inalloca", undefined],
  ["preallocated", undefined],
]);

export function setType(set: AttributeSet, name: string, type: IrType): void {
  const field = TYPE_ATTRIBUTES.get(name);
  if (field) set[field] = type;
}

export function setString(set: AttributeSet, key: string, value: string): void {
  if (set.strings.size === 0) set.strings = new Map();
  (set.strings as Map<string, string>).set(key, value);
}

/** Adds the function attributes of `group` to `set`. */
export function mergeGroup(set: AttributeSet, group: AttributeSet): void {
  set.flags |= group.flags;
  set.demands |= group.demands;
  set.align ||= group.align;
  set.stackAlign ||= group.stackAlign;
  for (const [key, value] of group.strings) setString(set, key, value);
}
