/** Something that a wave did wrong. Whoever runs the wave adds which instruction and which wave it was. */
export class Fault extends Error {
  constructor(
    message: string,
    public lane?: number,
    /** The address of another instruction, whose description completes the message. */
    readonly culprit?: number,
  ) {
    super(message);
  }
}

export function fault(message: string, lane?: number, culprit?: number): never {
  throw new Fault(message, lane, culprit);
}

export function hex(value: number): string {
  return value < 0 ? `-${hex(-value)}` : `0x${value.toString(16)}`;
}
