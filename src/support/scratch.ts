/** Zeroed tables that last for one pass. Cutting them from one buffer is several times as fast as allocating each. */
export class Scratch {
  private buffer: ArrayBuffer | undefined = undefined;
  private used = 0;

  /** Tables beyond `capacity` elements in all are allocated as usual. */
  constructor(private readonly capacity: number) {}

  ints(length: number): Int32Array {
    if (this.used + length > this.capacity) return new Int32Array(length);
    this.buffer ??= new ArrayBuffer(4 * this.capacity);
    this.used += length;
    return new Int32Array(this.buffer, 4 * (this.used - length), length);
  }

  /** Takes back every table. */
  reset(): void {
    if (this.buffer && this.used > 0) new Int32Array(this.buffer, 0, this.used).fill(0);
    this.used = 0;
  }
}
