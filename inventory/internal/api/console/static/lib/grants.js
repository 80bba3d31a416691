// What a key may do, so that the console offers nothing else. It mirrors api/roles.go, which enforces it.

const readers = ['read', 'stock'];

// An admin may do everything.
const roles = {
  seeGoods: ['checkout', ...readers],
  seeLedger: readers,
  seeActivity: [],
  stockProducts: ['stock'],
  stockCoupons: [],
  pause: [],
  seeOrders: ['checkout', ...readers],
  changeOrders: ['checkout'],
  seeBookings: ['checkout', 'reviewer', ...readers],
  review: ['reviewer'],
  moveBookings: ['checkout'],
  audit: readers,
};

/** @typedef {keyof typeof roles} Right */

/** @type {(caller: Caller, right: Right) => boolean} */
export const may = (caller, right) => caller.admin || roles[right].some((role) => caller.grants?.includes(role));
