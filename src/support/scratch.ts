/** In elements. Pages that are never touched cost nothing. */
const CAPACITY = 1 << 24;

/**
 * Zeroed tables that last for one pass. Cutting them from one buffer is several times as fast as allocating each,
 * and spares the faults of fresh pages. So all compilations share the buffer, though none sees what another left.
 */
class Scratch {
  private readonly all = new Int32Array(CAPACITY);
  private readonly buffer = this.all.buffer;
  private used = 0;

  ints(length: number): Int32Array {
    if (this.used + length > CAPACITY) return new Int32Array(length);
    this.used += length;
    return new Int32Array(this.buffer, 4 * (this.used - length), length);
  }

  /** Takes back every table. */
  reset(): void {
    if (this.used > 0) this.all.fill(0, 0, this.used);
    this.used = 0;
  }
}

export type { Scratch };
export const scratch: Scratch = new Scratch();
