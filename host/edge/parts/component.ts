export { linkComponent as link } from '../../sandbox/kinds/wit/link.ts'
