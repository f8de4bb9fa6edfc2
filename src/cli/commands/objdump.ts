/** `wavesmith objdump`: what is in an object. */
import { disassemble } from "../../disassemble.ts";
import { defineCommand, PROCESSOR_OPTIONS, processorOptions } from "../command.ts";
import { Status } from "../errors.ts";
import { displayName, readFile, writeFile } from "../files.ts";

export const command = defineCommand({
  usage:
    "Usage: wavesmith objdump [options] [FILE]\n\nShows kernels, resources and code. Bare machine code needs -mcpu.",
  options: {
    o: { value: "FILE", help: "Where to write; standard output by default" },
    ...PROCESSOR_OPTIONS,
    d: {},
    disassemble: {},
  },
  run(args, host) {
    const file = args.file();
    const options = { ...processorOptions(args, host), fileName: displayName(file) };
    writeFile(args.text("o") ?? "-", disassemble(readFile(file, host), options), host);
    return Status.Success;
  },
});
