"""Repeats a program's steps under Wasmtime, with and without its fuel. Reads JSON, and prints JSON."""

import json
import statistics
import sys
import time

from wasmtime import Config, Engine, Func, Instance, Memory, MemoryType, Module, Store

ROUNDS = 25
FULL = 2**62
job = json.load(sys.stdin)


def prepare(fuel):
    config = Config()
    config.consume_fuel = fuel
    store = Store(Engine(config))
    if fuel:
        store.set_fuel(FULL)
    module = Module(store.engine, bytes.fromhex(job["module"]))

    def stand_in(kind):
        if isinstance(kind, MemoryType):
            return Memory(store, kind)
        answer = None if not kind.results else 0.0 if str(kind.results[0]).startswith("f") else 0
        return Func(store, kind, lambda *_: answer)

    imports = [stand_in(each.type) for each in module.imports]
    exports = Instance(store, module, imports).exports(store)
    memory = next(item for item in [*imports, *exports.values()] if isinstance(item, Memory))

    def run(steps):
        start = time.process_time()
        for step in steps:
            if "call" in step:
                exports[step["call"]](store, *step["args"])
            else:
                memory.write(store, bytes.fromhex(step["write"]), step["at"])
        return time.process_time() - start

    run(job["setup"])
    return run, store


(plain, _), (fuelled, store) = prepare(False), prepare(True)
fuelled(job["work"])
fuel = FULL - store.get_fuel()
cost = statistics.median(fuelled(job["work"]) / plain(job["work"]) for _ in range(ROUNDS))
json.dump({"cost": cost, "fuel": fuel}, sys.stdout)
