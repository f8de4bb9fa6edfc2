/** The tables that `-stats` and `-time-passes` print. */
import type { PassTime } from "../pass-runner.ts";
import type { FunctionStats } from "../passes/emit/program.ts";

const LIMITS = { hardware: "", vgprs: "VGPRs", sgprs: "SGPRs", lds: "LDS" };

/** The last column is text, and the others are aligned to the right. */
function table(rows: readonly (readonly (string | number)[])[]): string {
  const widths = rows[0].map((_, column) => rows.reduce((most, row) => Math.max(most, String(row[column]).length), 0));
  const cell = (value: string | number, column: number): string =>
    column + 1 < widths.length ? String(value).padStart(widths[column]) : String(value);
  return rows.map((row) => `${row.map(cell).join("  ")}\n`).join("");
}

export function statsTable(functions: readonly FunctionStats[]): string {
  const heading = [
    "Code",
    "SGPRs",
    "VGPRs",
    "AGPRs",
    "Spills s/v",
    "LDS",
    "Scratch",
    "Waves",
    "Limited by",
    "Function",
  ];
  const rows = functions.map((stats) => [
    stats.codeSize,
    stats.sgprs,
    stats.vgprs,
    stats.agprs,
    `${stats.spilledSgprs}/${stats.spilledVgprs}`,
    stats.ldsSize,
    `${stats.scratchSize}${stats.hasDynamicStack ? "+" : ""}`,
    stats.occupancy,
    LIMITS[stats.occupancyLimit] || "-",
    stats.name,
  ]);
  return table([heading, ...rows]);
}

export function timesTable(times: readonly PassTime[]): string {
  const total = times.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  const rows = [...times, { name: "total", milliseconds: total }].map(({ name, milliseconds }) => [
    milliseconds.toFixed(2),
    `${((100 * milliseconds) / total).toFixed(1)}%`,
    name,
  ]);
  return table([["ms", "Share", "Pass"], ...rows]);
}
