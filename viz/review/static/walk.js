// A way through a list of cases, with the next ones and their pictures already loaded.

import { get, randomWord } from "./api.js";
import { picture } from "./picture.js";
import { settled, tell } from "./saving.js";

const AHEAD = 8;

export class Walk {
  total = 0;
  ahead = [];
  #pictures = new Map();

  constructor(filter, visit) {
    this.filter = filter;
    this.visit = visit ?? randomWord();
    /** Whether a decision takes a case off the list, so that a second round has only the rest. */
    this.shrinks = Boolean(filter.finding) || filter.state === "model";
  }

  /** Cases from `start` on; with `skip`, only those that are still open. */
  async fetch(start, count, skip) {
    await settled();
    const answer = await get("cases", { ...this.filter, visit: this.visit, start, count, skip });
    this.total = answer.total;
    tell("progress", answer);
    return answer.cases.map((item) => ({ ...item, seen: answer.seen }));
  }

  async firstOpen(start) {
    const [next] = await this.fetch(start, 1, true);
    return next ?? (this.shrinks && start ? this.firstOpen(0) : undefined);
  }

  async lookAhead(from) {
    const cases = await this.fetch(from + 1, AHEAD, true);
    cases.forEach((item) => this.picture(item));
    return cases;
  }

  picture(item) {
    const key = JSON.stringify([item.photo, item.window, item.labels, item.others, item.fix]);
    const made = this.#pictures.get(key) ?? picture(item, 2, 1400);
    this.#pictures.delete(key);
    this.#pictures.set(key, made);
    if (this.#pictures.size > 4 * AHEAD) this.#pictures.delete(this.#pictures.keys().next().value);
    return made;
  }
}
