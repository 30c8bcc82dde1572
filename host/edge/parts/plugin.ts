export { linkPlugin as link } from '../../sandbox/kinds/plugin.ts'
