/**
 * The time from a key press in a kernel of 500 lines to the frame that shows its new assembly, in Chromium.
 *
 *     npm run bench:playground
 */
import { fill, startSession } from "../test/playground/session.ts";

const LINES = 500;
const EDITS = 40;

/** Rounds of a load, some integer and float arithmetic and a store. */
function kernel(): string {
  const lines = [
    "define amdgpu_kernel void @rounds(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, float %x0) {",
    "  %h0 = call i32 @llvm.amdgcn.workitem.id.x()",
  ];
  for (let n = 1; lines.length < LINES; n++) {
    lines.push(
      `  %index${n} = add nuw i32 %h0, ${64 * n}`,
      `  %from${n} = getelementptr inbounds float, ptr addrspace(1) %in, i32 %index${n}`,
      `  %value${n} = load float, ptr addrspace(1) %from${n}`,
      `  %product${n} = fmul contract float %value${n}, %x${n - 1}`,
      `  %x${n} = fadd contract float %product${n}, ${n}.5`,
      `  %is.low${n} = fcmp olt float %x${n}, %value${n}`,
      `  %mixed${n} = xor i32 %h${n - 1}, ${40503 * n}`,
      `  %h${n} = select i1 %is.low${n}, i32 %mixed${n}, i32 %index${n}`,
      `  %to${n} = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %index${n}`,
      `  store i32 %h${n}, ptr addrspace(1) %to${n}`,
    );
  }
  return `${lines.join("\n")}\n  ret void\n}\n`;
}

const session = await startSession();
try {
  const page = await session.browser.newPage({ viewport: { width: 1440, height: 860 } });
  await page.goto(session.url);
  await page.locator("#resources", { hasText: "matmul" }).waitFor();
  await fill(page, "#source", kernel());
  await page.locator("#resources", { hasText: "rounds" }).waitFor();
  // Each edit lengthens the kernel's name, so the whole of it is compiled again, and the change is on the screen.
  await page.keyboard.press("ControlOrMeta+Home");
  for (const _ of "define amdgpu_kernel void @") await page.keyboard.press("ArrowRight");
  const times: number[] = [];
  for (let edit = 1; edit <= EDITS; edit++) {
    await page.evaluate(`window.shown = new Promise((resolve) => {
      let start;
      addEventListener("keydown", (event) => (start = event.timeStamp), { once: true, capture: true });
      const assembly = document.querySelector("#assembly");
      const observer = new MutationObserver(() => {
        if (!assembly.textContent.includes("${"x".repeat(edit)}rounds:")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
      });
      observer.observe(assembly, { subtree: true, childList: true, characterData: true });
    }); 0`);
    await page.keyboard.press("x");
    times.push(await page.evaluate("window.shown"));
  }
  const sorted = times.toSorted((a, b) => a - b).map((time) => time.toFixed(0));
  console.log(
    `From an edit to its assembly, in ms: first ${times[0].toFixed(0)}, best ${sorted[0]}, median ${sorted[EDITS >> 1]}, worst ${sorted.at(-1)}`,
  );
} finally {
  await session.close();
}
