import { compile, run } from "../../src/index.ts";

export interface Snippet {
  /** Computes the `i32 %r` of a work-item from its `i32 %id` and its input word `i32 %x`, which is at `%src`. */
  readonly body: string;
  readonly globals?: string;
  readonly attributes?: string;
}

export function resultsOf({ body, globals = "", attributes = "" }: Snippet, inputs: Int32Array, options: object) {
  const text = `${globals}
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) ${attributes} {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %src = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %dst = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %src
  ${body}
  store i32 %r, ptr addrspace(1) %dst
  ret void
}`;
  const { code } = compile(text, { triple: "amdgcn-amd-amdhsa", verify: true, ...options, output: "hsaco" });
  const args = [{ buffer: new Int32Array(inputs.length) }, { buffer: inputs.slice() }];
  return Int32Array.from(run(code, { kernel: "k", block: [inputs.length], args }).args[0].values ?? [], Number);
}
