/** Reading inputs, and writing outputs whole or not at all. The name `-` means a standard stream. */
import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  lstatSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Limit } from "../support/limits.ts";
import { errorCode, type Host, readAll, writeAll } from "./host.ts";

/** A fault in the command line or in the files that it names. */
export class CommandError extends Error {}

/** Paths that stand for a descriptor, which must be written to even when it leads to a plain file. */
const DESCRIPTOR_PATH = /^\/(dev\/(std\w+$|fd\/)|proc\/)/;

function explained<T>(action: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    throw new CommandError(`cannot ${action}: ${(error as Error).message.replace(/^E[A-Z]+: |, \w+( '.*)?$/gs, "")}`);
  }
}

export const displayName = (file: string): string => (file === "-" ? "<stdin>" : file);

export function readFile(file: string, host: Host): Uint8Array {
  const bytes = explained(`read '${displayName(file)}'`, () =>
    file === "-" ? host.readInput() : withFile(resolve(host.directory, file), "r", readAll),
  );
  if (bytes.length > Limit.InputBytes)
    throw new CommandError(`the size of '${displayName(file)}' is over the limit of ${Limit.InputBytes} bytes`);
  // Not a `Buffer`, whose methods differ and which would make the readers' code polymorphic.
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function writeFile(file: string, data: string | Uint8Array, host: Host): void {
  if (file === "-") explained("write to standard output", () => host.write(data));
  else explained(`write '${file}'`, () => replaceFile(resolve(host.directory, file), data));
}

/** A plain file is written beside its place and then renamed. Devices, pipes and links stay what they are. */
export function replaceFile(path: string, data: string | Uint8Array): void {
  const existing = statSync(path, { throwIfNoEntry: false });
  const isSpecial = existing ? !existing.isFile() : lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  if (isSpecial || DESCRIPTOR_PATH.test(path)) {
    writeTo(path, "a", data);
    return;
  }
  if (existing) accessSync(path, constants.W_OK);
  const destination = existing ? realpathSync.native(path) : path;
  const temporary = join(dirname(destination), `.wavesmith-${Math.random().toString(36).slice(2)}`);
  try {
    writeTo(temporary, "wx", data, existing?.mode);
    renameSync(temporary, destination);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

function writeTo(path: string, flags: string, data: string | Uint8Array, mode?: number): void {
  withFile(path, flags, (descriptor) => {
    if (mode !== undefined) fchmodSync(descriptor, mode & 0o777);
    writeAll(descriptor, data);
  });
}

function withFile<T>(path: string, flags: string, work: (descriptor: number) => T): T {
  const descriptor = openSync(path, flags);
  try {
    return work(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
