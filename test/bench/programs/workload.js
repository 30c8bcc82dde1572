// What the interpreter runs: calls, arithmetic, objects, strings and sorting. Its value is a checksum.
;(() => {
  const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2))
  const composite = []
  let primes = 0
  for (let n = 2; n < 10000; n++) {
    if (composite[n]) continue
    primes++
    for (let multiple = n * n; multiple < 10000; multiple += n) composite[multiple] = true
  }
  const rows = Array.from({ length: 1000 }, (_, id) => ({ id, name: `row ${(id * 7919) % 1009}` }))
  const sorted = JSON.parse(JSON.stringify(rows)).sort((a, b) => (a.name < b.name ? -1 : 1))
  return fibonacci(20) + primes + sorted.reduce((sum, row, index) => sum + row.id * index + row.name.length, 0)
})()
