// What the user has written in one session and the server has not yet accepted. It is all kept in
// storage, each sent message with its id, so that sending it again after a reload is safe.

/** @typedef {{id: string, agent: string, text: string, interrupt: boolean}} Outgoing */

export class Draft {
  text = "";
  agent = "";
  /** Sent and not answered yet, oldest first. */
  outbox = /** @type {Outgoing[]} */ ([]);
  #key;

  /** @param {string} key */
  constructor(key) {
    this.#key = `draft:${key}`;
    Object.assign(this, JSON.parse(localStorage.getItem(this.#key) ?? "{}"));
  }

  /** @param {{text?: string, agent?: string, outbox?: Outgoing[]}} changes */
  write(changes) {
    Object.assign(this, changes);
    try {
      if (this.text || this.outbox.length) localStorage.setItem(this.#key, JSON.stringify(this));
      else localStorage.removeItem(this.#key);
    } catch {
      // Storage is full. The text is still in the page.
    }
  }

  /**
   * Empties the composer into the outbox.
   * @param {string} agent
   * @param {boolean} interrupt
   */
  post(agent, interrupt) {
    this.write({ text: "", outbox: [...this.outbox, { id: crypto.randomUUID(), agent, text: this.text, interrupt }] });
  }

  /** @param {Outgoing} message */
  accepted(message) {
    this.write({ outbox: this.outbox.filter((m) => m !== message) });
  }

  /**
   * Puts back all that waits for an agent, so that nothing overtakes a refused message.
   * @param {string} agent
   */
  giveBack(agent) {
    const texts = [...this.outbox.filter((m) => m.agent === agent).map((m) => m.text), this.text];
    this.write({ text: texts.filter(Boolean).join("\n\n"), outbox: this.outbox.filter((m) => m.agent !== agent) });
  }
}
