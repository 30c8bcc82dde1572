export { allocator, componentOf, type GuestParts, guest } from '../../host/fuzz/isolation/guests/assemble.ts'
