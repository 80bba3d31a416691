// Finds out who the caller is, and shows the page that the address names.

import { get, key } from './lib/api.js';
import { h, patch } from './lib/dom.js';
import { live, showLink } from './lib/live.js';
import { auditPage } from './views/audit.js';
import { calendarPage, calendarsPage } from './views/calendars.js';
import { coupons, products, shelfPage } from './views/goods.js';
import { ledgerPage } from './views/ledger.js';
import { reviewsPage } from './views/reviews.js';
import { signInPage } from './views/signin.js';

// An admin sees every section. The roles mirror api/roles.go, which enforces them.
const readers = ['read', 'stock'];
const sections = [
  { path: 'products', title: 'Products', roles: ['checkout', ...readers], all: shelfPage(products), one: ledgerPage(products) },
  { path: 'coupons', title: 'Coupons', roles: ['checkout', ...readers], all: shelfPage(coupons), one: ledgerPage(coupons) },
  { path: 'calendars', title: 'Calendars', roles: ['checkout', 'reviewer', ...readers], all: calendarsPage, one: calendarPage },
  { path: 'reviews', title: 'Reviews', roles: ['reviewer'], all: reviewsPage },
  { path: 'audit', title: 'Audit', roles: readers, all: auditPage },
];

const main = document.querySelector('main');
const nav = document.querySelector('nav');
let caller = null;
let leaving = new AbortController();

// show replaces the page. The signal that it passes ends the page's polling.
function show(title, page) {
  leaving.abort();
  leaving = new AbortController();
  showLink(null);
  document.title = `${title} · Lockstock`;
  document.querySelector('dialog')?.close();
  main.replaceChildren(h('div', { class: 'page' }, page(leaving.signal)));
  (main.querySelector('[autofocus]') ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function route() {
  if (!caller) return;
  const allowed = sections.filter((s) => caller.admin || s.roles.some((role) => caller.grants?.includes(role)));
  const [path, query] = location.hash.slice(1).split('?');
  const named = allowed.find((s) => s.path === path);
  const section = named ?? allowed[0];
  const id = named?.one && new URLSearchParams(query).get('id');
  patch(nav, allowed.map((s) => h('a', { href: `#${s.path}`, 'aria-current': s === section && 'page' }, s.title)));
  show(id || section.title, (signal) => (id ? section.one : section.all)({ caller, id, signal }));
}

function setCaller(who) {
  caller = who;
  patch(nav);
  patch(document.getElementById('caller'), who?.name && [
    h('span', { class: 'muted' }, who.name),
    h('button', { class: 'quiet', onclick: () => signOut() }, 'Sign out'),
  ]);
  route();
}

function signOut(why) {
  key.forget();
  setCaller(null);
  show('Sign in', () => signInPage(why, setCaller));
}

addEventListener('hashchange', route);
addEventListener('unauthorized', () => signOut(key.get() && 'That key is no longer accepted.'));
show('Connecting', (signal) => live({ signal, load: () => get('whoami'), draw: setCaller }).element);
