const LINES_PER_CHUNK = 256;

/**
 * Collects a long text. Adding to one string would keep every piece of every line alive until the end, and the
 * garbage collector would spend longer on them than the printer did. Joining lines as they come lets them die young.
 */
export class TextBuilder {
  /** In characters. */
  length = 0;
  private text = "";
  private lines: string[] = [];

  line(text: string): void {
    this.length += text.length + 1;
    if (this.lines.push(text) === LINES_PER_CHUNK) this.flush();
  }

  finish(): string {
    this.flush();
    return this.text;
  }

  private flush(): void {
    this.lines.push("");
    this.text += this.lines.join("\n");
    this.lines = [];
  }
}
