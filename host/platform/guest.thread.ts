// Runs guests on a thread that blocks. While one waits for an answer, whatever else arrives runs on top of it.
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads'
import type { Answer, Entry, Exit, Result, World } from '../sandbox/boundary.ts'
import type { Linker } from '../sandbox/code.ts'
import { linkerFor } from '../sandbox/kinds/index.ts'
import { Machine } from '../sandbox/machine.ts'
import { alone, type FromThread, resultAlone, type ToThread } from './thread-messages.ts'

/** `bell` counts the messages that have been sent here. */
const { port, bell } = workerData as { port: MessagePort; bell: Int32Array }

const guests = new Map<number, { machine: Machine; stop: Int32Array }>()
const answers = new Map<number, Answer>()
const send = (message: FromThread): void => port.postMessage(message)

function receive(): ToThread {
  for (;;) {
    const rung = Atomics.load(bell, 0)
    const received = receiveMessageOnPort(port)
    if (received) return received.message
    Atomics.wait(bell, 0, rung)
  }
}

function handle(message: ToThread): void {
  const { id } = message
  if (message.type === 'enter') enter(id, message.entry)
  else if (message.type === 'answer') answers.set(id, message.answer)
  else if (message.type === 'save') send({ type: 'saved', id, state: guests.get(id)?.machine.save() })
  else if (message.type === 'dispose') guests.delete(id)
  else guests.set(id, { machine: new Machine(message.code, link, message.settings), stop: message.stop })
}

function enter(id: number, entry: Entry): void {
  const { machine, stop } = guests.get(id) as { machine: Machine; stop: Int32Array }
  let result: Result | undefined
  const world: World = {
    ask(request): Answer {
      send({ type: 'ask', id, request: { ...request, input: alone(request.input) } })
      while (!answers.has(id)) handle(receive())
      const answer = answers.get(id) as Answer
      answers.delete(id)
      return answer
    },
    poll: () => Atomics.load(stop, 0) === 0,
    take(taken): void {
      result = resultAlone(taken)
    },
    watch: () => (): void => {},
  }
  const exit = machine.enter(entry, world) as Exit
  send({ type: 'exit', id, exit, result })
}

// A thread that blocks cannot import, so it loads the linkers of all kinds first.
const link: Linker = await linkerFor()
parentPort?.postMessage('ready')
for (;;) handle(receive())
