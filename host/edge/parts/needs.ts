export { checkNeeds } from '../../sandbox/kinds/needs.ts'
