import { definePlugin } from 'mortise/sdk'

export default definePlugin({
  capabilities: {
    'words.count': (text) => text.match(/\S+/g)?.length ?? 0,
    'words.spin'() {
      for (;;);
    },
  },
})
