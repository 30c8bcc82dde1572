/** The latest items, up to a number. */
export class Ring<Item> {
  readonly #items: Item[] = []
  readonly #size: number
  #next = 0

  constructor(size: number) {
    this.#size = size
  }

  /** The item that the next one will push out. */
  get leaving(): Item | undefined {
    return this.#items[this.#next]
  }

  add(item: Item): void {
    this.#items[this.#next] = item
    this.#next = (this.#next + 1) % this.#size
  }

  /** The oldest first. */
  all(): Item[] {
    return [...this.#items.slice(this.#next), ...this.#items.slice(0, this.#next)]
  }
}
