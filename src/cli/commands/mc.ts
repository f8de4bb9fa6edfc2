/** `wavesmith mc`: the assembler, with `llvm-mc`'s flags and defaults. */
import { type AssembleOptions, assemble, reprint } from "../../assemble.ts";
import { defineCommand, PROCESSOR_OPTIONS, processorOptions } from "../command.ts";
import { reportDiagnostics, Status } from "../errors.ts";
import { CommandError, displayName, readFile, writeFile } from "../files.ts";

export const command = defineCommand({
  usage: "Usage: wavesmith mc [options] [FILE]\n\nAssembles. The target defaults to the one that the file states.",
  options: {
    o: { value: "FILE", help: "Where to write; standard output by default" },
    filetype: {
      value: ["asm", "obj", "hsaco", "raw", "null"],
      help: "Assembly (the default), an object, a loadable object, bare code, or nothing",
    },
    triple: { value: "TRIPLE", help: "Such as amdgcn-amd-amdhsa" },
    ...PROCESSOR_OPTIONS,
    "show-encoding": { help: "Show each instruction's bytes" },
    disassemble: { help: "Read bytes written as text, such as 0x00,0x00,0xb0,0xbf" },
    assemble: {},
    arch: { value: ["amdgcn"] },
  },
  run(args, host) {
    const file = args.file();
    const destination = args.text("o") ?? "-";
    const type = args.text("filetype") ?? "asm";
    const isByteText = args.isOn("disassemble") ?? false;
    if (isByteText && type !== "asm") throw new CommandError("'-disassemble' writes only assembly");
    const options = { ...processorOptions(args, host), triple: args.text("triple"), fileName: displayName(file) };
    if (type !== "asm") {
      const output = (type === "null" ? "obj" : type) as AssembleOptions["output"];
      const { code } = assemble(readFile(file, host), { ...options, output });
      if (type !== "null") writeFile(destination, code, host);
      return Status.Success;
    }
    const showsEncoding = args.isOn("show-encoding") ?? false;
    const { text, diagnostics } = reprint(readFile(file, host), { ...options, showsEncoding, isByteText });
    // The good lines are worth seeing, but a file is never left with some missing.
    if (diagnostics.length === 0 || destination === "-") writeFile(destination, text, host);
    return reportDiagnostics(diagnostics, host);
  },
});
