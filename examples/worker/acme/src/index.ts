import { definePlugin } from 'mortise/sdk'

export default definePlugin({
  capabilities: {
    'rules.decide'({ path }) {
      if (path.startsWith('/private')) return { status: 403, text: 'Acme keeps this to itself.\n' }
      // A customer's bug, which costs one request and not the Worker.
      if (path === '/loop') for (;;);
      return { path: path.replace(/^\/old\//, '/new/') }
    },
  },
})
