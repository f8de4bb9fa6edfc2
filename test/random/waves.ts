/** Operations that involve the wave, used so that a work-item's result does not depend on the others. */
import { type Builder, intrinsic } from "./builder.ts";
import { defined, type Value } from "./program.ts";
import { i1, i32, integer } from "./types.ts";

export function workItemId(b: Builder): Value {
  const text = (): string => "call i32 @llvm.amdgcn.workitem.id.x()";
  return b.instruction(i32, [], text, (_, item) => [BigInt(item.id)]);
}

/** The work-item's own bit of a ballot, provided that no lane outside the current ones has voted. */
export function throughBallot(b: Builder, condition: Value): Value {
  const mask = integer(b.waveSize);
  return b.instruction(
    i1,
    [condition],
    (printer) => {
      const at = printer.name("%ballot");
      const ballot = (vote: Value): string => intrinsic("amdgcn.ballot", mask.text, [vote], [mask])("", printer);
      printer.line(`${at} = ${ballot(condition)}`);
      printer.line(`${at}.active = ${ballot(b.splat(i1, 1))}`);
      printer.line(`${at}.both = or ${mask.text} ${at}, ${at}.active`);
      printer.line(`${at}.within = icmp eq ${mask.text} ${at}.both, ${at}.active`);
      printer.line(`${at}.id = call i32 @llvm.amdgcn.workitem.id.x()`);
      printer.line(`${at}.lane = and i32 ${at}.id, ${b.waveSize - 1}`);
      printer.line(`${at}.bits = bitcast ${mask.text} ${at} to <${b.waveSize / 32} x i32>`);
      printer.line(`${at}.index = lshr i32 ${at}.lane, 5`);
      printer.line(`${at}.word = extractelement <${b.waveSize / 32} x i32> ${at}.bits, i32 ${at}.index`);
      printer.line(`${at}.place = and i32 ${at}.id, 31`);
      printer.line(`${at}.shifted = lshr i32 ${at}.word, ${at}.place`);
      printer.line(`${at}.own = trunc i32 ${at}.shifted to i1`);
      return `icmp eq i1 ${at}.own, ${at}.within`;
    },
    ([[vote]]) => [defined(vote)],
  );
}
