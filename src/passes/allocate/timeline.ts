/**
 * Which register units are taken at which slots.
 *
 * It is kept by *word*, 32 units at a time, so one question finds all the units that are free over a range.
 * Slots are grouped in chunks, and a long range touches only the summaries of the chunks that it covers.
 */
import { UNIT_WORDS } from "../../isa/unit-set.ts";
import type { Scratch } from "../../support/scratch.ts";

const CHUNK_BITS = 4;
const CHUNK_SLOTS = 1 << CHUNK_BITS;

export class Timeline {
  /**
   * By word, once something is taken in it: a mask for each slot; from `anywhere`, the units taken anywhere in each
   * chunk; and from `throughout`, those taken for a whole chunk, which the slots' own masks leave out.
   */
  private readonly words: (Int32Array | undefined)[] = new Array(UNIT_WORDS).fill(undefined);
  private readonly anywhere: number;
  private readonly throughout: number;

  constructor(
    private readonly scratch: Scratch,
    slotCount: number,
  ) {
    this.anywhere = slotCount + 1;
    this.throughout = this.anywhere + (slotCount >> CHUNK_BITS) + 1;
  }

  /** The units of `word` that are taken at some slot from `start` up to `end`. */
  taken(word: number, start: number, end: number): number {
    const masks = this.words[word];
    if (masks === undefined) return 0;
    const first = start >> CHUNK_BITS;
    const last = (end - 1) >> CHUNK_BITS;
    let taken = masks[this.throughout + first] | masks[this.throughout + last];
    const headEnd = first === last ? end : (first + 1) << CHUNK_BITS;
    for (let slot = start; slot < headEnd; slot++) taken |= masks[slot];
    if (first === last || taken === -1) return taken;
    for (let slot = last << CHUNK_BITS; slot < end; slot++) taken |= masks[slot];
    for (let at = this.anywhere + first + 1; at < this.anywhere + last && taken !== -1; at++) taken |= masks[at];
    return taken;
  }

  take(word: number, units: number, start: number, end: number): void {
    const masks = this.words[word] ?? this.addWord(word);
    for (let slot = start; slot < end; ) {
      const chunk = slot >> CHUNK_BITS;
      const stop = Math.min(end, (chunk + 1) << CHUNK_BITS);
      masks[this.anywhere + chunk] |= units;
      if (stop - slot === CHUNK_SLOTS) masks[this.throughout + chunk] |= units;
      else for (let at = slot; at < stop; at++) masks[at] |= units;
      slot = stop;
    }
  }

  private addWord(word: number): Int32Array {
    const masks = this.scratch.ints(2 * this.throughout - this.anywhere);
    this.words[word] = masks;
    return masks;
  }
}
