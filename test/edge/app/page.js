import { indexedDbStore } from 'mortise/edge/stores'
import { runWith } from './edge.js'

const violations = []
document.addEventListener('securitypolicyviolation', ({ blockedURI }) => violations.push(blockedURI))

const args = JSON.parse(decodeURIComponent(location.hash.slice(1)))
runWith(indexedDbStore(), args).then((result) => {
  const textContent = JSON.stringify({ ...result, violations })
  document.documentElement.append(Object.assign(document.createElement('output'), { textContent }))
})
