// What the console keeps until the tab closes or its user signs out.

const prefix = 'lockstock-';

export const session = {
  /** @param {string} name */
  get: (name) => sessionStorage.getItem(prefix + name) ?? '',
  /** @type {(name: string, value: string) => void} */
  set: (name, value) => sessionStorage.setItem(prefix + name, value),
  end: () => Object.keys(sessionStorage).filter((name) => name.startsWith(prefix)).forEach((name) => sessionStorage.removeItem(name)),
};
