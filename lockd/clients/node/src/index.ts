export { LeaseLostError, LockError, LockHeldError, UnavailableError } from "./errors.js";
export type { Lease } from "./lease.js";
export { Locker } from "./locker.js";
export type { LockerOptions, LockOptions, Run, Work } from "./locker.js";
