/** Every change goes through here, so that a dry run names exactly what a real one does. */
export class Changes {
  constructor(
    readonly isDry: boolean,
    readonly say: (line: string) => void,
  ) {}

  /** `what` is in the imperative, such as "write FILE". */
  async make(what: string, work: () => unknown): Promise<void> {
    this.say(this.isDry ? `Would ${what}` : what.replace(/^./, (first) => first.toUpperCase()));
    if (!this.isDry) await work();
  }
}
