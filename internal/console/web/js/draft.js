// What the user has written in one session and the server has not yet accepted.

/** @typedef {{id: string, agent: string, text: string}} Outgoing */

export class Draft {
  text = "";
  agent = "";
  /** Sent and not answered yet. They stay in storage, in case the page goes first. */
  #outgoing = /** @type {Outgoing[]} */ ([]);
  /** The last to be given back. Its id is used again, as its answer may only have been lost. */
  #returned = /** @type {Outgoing | undefined} */ (undefined);
  #key;

  /** @param {string} key */
  constructor(key) {
    this.#key = `draft:${key}`;
    Object.assign(this, JSON.parse(localStorage.getItem(this.#key) ?? "{}"));
  }

  /** @param {{text?: string, agent?: string}} changes */
  write(changes) {
    Object.assign(this, changes);
    const text = join([...this.#outgoing.map((m) => m.text), this.text]);
    try {
      if (text) localStorage.setItem(this.#key, JSON.stringify({ text, agent: this.agent }));
      else localStorage.removeItem(this.#key);
    } catch {
      // Storage is full. The text is still in the composer.
    }
  }

  /**
   * Empties the composer into a message.
   * @param {string} agent
   */
  take(agent) {
    const again = this.#returned?.text === this.text && this.#returned.agent === agent ? this.#returned : undefined;
    const message = again ?? { id: crypto.randomUUID(), agent, text: this.text };
    this.#returned = undefined;
    this.#outgoing.push(message);
    this.write({ text: "" });
    return message;
  }

  /** @param {Outgoing} message */
  accepted(message) {
    this.#outgoing = this.#outgoing.filter((m) => m !== message);
    this.write({});
  }

  /**
   * Puts a message back, ahead of whatever was typed since.
   * @param {Outgoing} message
   */
  giveBack(message) {
    this.#returned = message;
    this.text = join([message.text, this.text]);
    this.accepted(message);
  }
}

/** @param {string[]} texts */
const join = (texts) => texts.filter(Boolean).join("\n\n");
