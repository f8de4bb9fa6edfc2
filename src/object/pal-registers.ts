/** The registers that set up a shader, by their number in words. Mesa takes their addresses, which are in bytes. */

/** The hardware's shader stages, in PAL's order. */
export enum Stage {
  Ls,
  Hs,
  Es,
  Gs,
  Vs,
  Ps,
  Cs,
}

export const STAGE_NAMES: readonly string[] = ["ls", "hs", "es", "gs", "vs", "ps", "cs"];

/** By `Stage`. Each stage's second resource register follows its first. */
export const RSRC1: readonly number[] = [0x2d4a, 0x2d0a, 0x2cca, 0x2c8a, 0x2c4a, 0x2c0a, 0x2e12];

export enum ShaderRegister {
  COMPUTE_DISPATCH_INITIATOR = 0x2e00,
  COMPUTE_TMPRING_SIZE = 0x2e18,
  SPI_PS_INPUT_ENA = 0xa1b3,
  SPI_PS_INPUT_ADDR = 0xa1b4,
  SPI_PS_IN_CONTROL = 0xa1b6,
  SPI_TMPRING_SIZE = 0xa1ba,
  VGT_SHADER_STAGES_EN = 0xa2d5,
}

export function palRegisterName(register: number): string | undefined {
  const stage = RSRC1.findIndex((first) => register === first || register === first + 1);
  if (stage < 0) return ShaderRegister[register];
  const name = `PGM_RSRC${register - RSRC1[stage] + 1}`;
  return stage === Stage.Cs ? `COMPUTE_${name}` : `SPI_SHADER_${name}_${STAGE_NAMES[stage].toUpperCase()}`;
}
