import { Decoder, NO_RESULT, ONE_RESULT } from './decoder.ts'
import { refuse } from './error.ts'
import { Op } from './format.ts'
import type { Outline } from './outline.ts'
import type { Reader } from './reader.ts'
import { Price, priceOfValues } from './rules.ts'
import { DOOMED, type Place, Stretch, type Tab } from './stretch.ts'
import { type FunctionType, isReference } from './types.ts'

/** A stretch takes far more room than its code. Compilers stay well below this, which takes about 150 MB to meter. */
const MAX_STRETCHES = 500_000

interface Block {
  /** Where a branch to it leads. */
  label: Stretch
  /** How many values such a branch carries. */
  values: number
  /** The stretch that ended in this block's `if`, until its other side is reached. */
  fork?: Stretch
}

/** The stretches of one valid function, and the ways between them. */
export class Flow {
  /** In the order of the code, so only a loop's head is reached from behind. The first is the function's entry. */
  readonly stretches: Stretch[] = []
  /** The positions of the instructions that cannot be copied as they are. */
  readonly patches: number[] = []
  readonly #outline: Outline
  readonly #tabs: ReadonlyMap<number, Tab>
  readonly #code: Decoder
  readonly #blocks: Block[]
  #current: Stretch
  /** The position just after the last `block` instruction. */
  #afterBlock = -1

  /** `reader` is at the first instruction. `tabs` has each function that its callers pay for. */
  constructor(outline: Outline, tabs: ReadonlyMap<number, Tab>, reader: Reader, type: FunctionType) {
    this.#outline = outline
    this.#tabs = tabs
    this.#code = new Decoder(reader)
    this.#blocks = [{ label: new Stretch(), values: type.results.length }]
    this.#current = this.#add(new Stretch().open())
    // The last `end` leads out of the function.
    while (reader.position < reader.end - 1) this.#step(this.#code.next())
  }

  #step(opcode: number): void {
    const code = this.#code
    const current = this.#current
    if (opcode > Op.tableSet && opcode < Op.refFunc && opcode !== Op.memoryGrow) {
      current.price++
      return
    }
    switch (opcode) {
      case Op.block:
      case Op.loop:
      case Op.if:
      case Op.try:
      case Op.tryTable:
        this.#enter(opcode)
        break
      case Op.else:
      case Op.catch:
      case Op.catchAll:
        this.#turn()
        break
      case Op.end:
      case Op.delegate:
        this.#leave()
        break
      case Op.br:
      case Op.brIf:
      case Op.brTable:
        this.#branch(opcode)
        break
      case Op.call:
      case Op.callIndirect:
      case Op.returnCall:
      case Op.returnCallIndirect:
        this.#call(opcode)
        break
      case Op.unreachable:
        current.waste = DOOMED
        this.#exit(1)
        break
      case Op.return:
        this.#exit(1)
        break
      case Op.throw:
      case Op.rethrow:
      case Op.throwRef:
        this.#exit(Price.throw)
        break
      case Op.memoryGrow:
      case Op.tableGrow:
        this.#check(code.start)
        this.#bulk(Price.growth)
        break
      case Op.memoryInit:
      case Op.memoryCopy:
      case Op.memoryFill:
        this.#bulk(Price.bulk)
        break
      case Op.tableInit:
      case Op.tableCopy:
      case Op.tableFill:
        this.#bulk(Price.write)
        break
      case Op.tableGet:
      case Op.refFunc:
        this.#patch(Price.reference)
        break
      case Op.tableSet:
      case Op.dataDrop:
      case Op.elemDrop:
        this.#patch(Price.write)
        break
      case Op.globalSet:
        if (isReference(this.#outline.globals[code.index].value)) this.#patch(Price.write)
        else current.price++
        break
      default:
        current.price++
    }
  }

  #enter(opcode: number): void {
    const { index, labels, start, reader } = this.#code
    const type = index === NO_RESULT || index === ONE_RESULT ? undefined : this.#outline.types[index]
    const block: Block = { label: new Stretch(), values: type?.results.length ?? Number(index === ONE_RESULT) }
    if (opcode === Op.loop) {
      block.values = type?.params.length ?? 0
      block.label.startsLoop = block.label.checks = true
      this.#continueIn(block.label).credit = 0
    }
    // A switch opens one block for each case, hundreds in an interpreter, and none of them does any work.
    const continuesRun = opcode === Op.block && start === this.#afterBlock
    if (opcode === Op.block) this.#afterBlock = reader.position
    this.#current.price += (continuesRun ? 0 : 1) + (type ? priceOfType(type) : 0)
    if (opcode === Op.if) {
      block.fork = this.#current
      this.#continueIn(new Stretch())
    } else if (opcode === Op.tryTable) {
      for (const depth of labels) this.#block(depth).label.open().checks = true
    }
    this.#blocks.push(block)
  }

  /** Starts an `else`, or a handler. */
  #turn(): void {
    const block = this.#block(0)
    this.#current.leadTo(block.label)
    this.#current = this.#add(new Stretch())
    if (block.fork) block.fork.leadTo(this.#current)
    else this.#current.open().checks = true
    block.fork = undefined
  }

  #leave(): void {
    const { label, fork } = this.#block(0)
    this.#blocks.pop()
    if (fork) this.#edge(fork, 'missing else', label)
    if (label.ways > 0 && !label.startsLoop) this.#continueIn(label)
  }

  #branch(opcode: number): void {
    const code = this.#code
    const current = this.#current
    const { label, values } = this.#block(opcode === Op.brTable ? code.labels[0] : code.index)
    current.price += 1 + priceOfValues(values)
    if (opcode === Op.brIf) {
      this.#edge(current, values > 0 ? 'taken branch with values' : 'taken branch', label)
      this.#continueIn(new Stretch())
      return
    }
    if (opcode === Op.br) current.leadTo(label)
    else {
      for (const depth of new Set(code.labels)) {
        const target = this.#block(depth).label
        target.inBranchTable = true
        current.leadTo(target)
      }
    }
    this.#exit(0)
  }

  #call(opcode: number): void {
    const { index, start } = this.#code
    if (opcode === Op.call || opcode === Op.returnCall) {
      // The host charges for its work, so a guest that has run out must not get to ask for more of it.
      if (index < this.#outline.imported.function) this.#check(start)
      this.#patch(1 + priceOfType(this.#outline.signature(index)))
      this.#current.callee = this.#tabs.get(index)
    } else this.#current.price += 1 + priceOfType(this.#outline.types[index])
    this.#current.spends = this.#current.callee?.spends ?? true
    if (opcode === Op.returnCall || opcode === Op.returnCallIndirect) this.#exit(0)
    else this.#continueIn(new Stretch()).followsCall = true
  }

  /** An instruction that pays by its size, once that is known. */
  #bulk(price: number): void {
    this.#patch(price)
    this.#current.spends = true
    this.#continueIn(new Stretch())
  }

  #patch(price: number): void {
    this.#current.price += price
    this.patches.push(this.#code.start)
  }

  #check(at: number): void {
    const stretch = this.#continueIn(new Stretch())
    stretch.at = at
    stretch.checks = true
  }

  /** Ends the current stretch with an instruction that the next one does not follow. */
  #exit(price: number): void {
    this.#current.price += price
    this.#current = new Stretch()
  }

  #edge(from: Stretch, place: Place, to: Stretch): void {
    const edge = this.#add(new Stretch())
    edge.at = this.#code.start
    edge.place = place
    from.leadTo(edge)
    edge.leadTo(to)
  }

  #continueIn(stretch: Stretch): Stretch {
    this.#current.leadTo(stretch)
    this.#current = this.#add(stretch)
    return stretch
  }

  #add(stretch: Stretch): Stretch {
    stretch.at = this.#code.reader.position
    if (this.stretches.push(stretch) > MAX_STRETCHES) refuse(`a function with more than ${MAX_STRETCHES} branches`)
    return stretch
  }

  #block(depth: number): Block {
    return this.#blocks[this.#blocks.length - 1 - depth]
  }
}

function priceOfType({ params, results }: FunctionType): number {
  return priceOfValues(params.length + results.length)
}
