// Finds out who the caller is, and shows the page that the address names.

import { addressOf, dropIfLeftOver, here, param, settle } from './lib/address.js';
import { get } from './lib/api.js';
import { h, part, patch } from './lib/dom.js';
import { doubts } from './lib/doubts.js';
import { may } from './lib/grants.js';
import { live, showLink } from './lib/live.js';
import { session } from './lib/session.js';
import { auditPage } from './views/audit.js';
import { calendarPage, calendarsPage } from './views/calendars.js';
import { coupons, products, shelfPage } from './views/goods.js';
import { ledgerPage } from './views/ledger.js';
import { ordersPage } from './views/orders.js';
import { reviewsPage } from './views/reviews.js';
import { signInPage } from './views/signin.js';
import { showUnanswered } from './views/unanswered.js';

/** @type {{ path: string, title: string, right: import('./lib/grants.js').Right, all: Page, one?: Page }[]} */
const sections = [
  { path: 'products', title: 'Products', right: 'seeGoods', all: shelfPage(products), one: ledgerPage(products) },
  { path: 'orders', title: 'Orders', right: 'seeOrders', all: ordersPage },
  { path: 'coupons', title: 'Coupons', right: 'seeGoods', all: shelfPage(coupons), one: ledgerPage(coupons) },
  { path: 'calendars', title: 'Calendars', right: 'seeBookings', all: calendarsPage, one: calendarPage },
  { path: 'reviews', title: 'Reviews', right: 'seeBookings', all: reviewsPage },
  { path: 'audit', title: 'Audit', right: 'audit', all: auditPage },
];

const main = part('main');
const nav = part('nav');
/** @type {Caller | null} */
let signedIn = null;
let leaving = new AbortController();

// show replaces the page. The signal that it passes ends the page's polling.
/** @type {(title: string, page: (signal: AbortSignal) => Child) => void} */
function show(title, page) {
  leaving.abort();
  leaving = new AbortController();
  document.title = `${title} · Lockstock`;
  document.querySelector('dialog')?.close();
  main.replaceChildren(h('div', { class: 'page' }, page(leaving.signal)));
  showLink();
  showUnanswered();
  (part('main [autofocus]') ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function route() {
  dropIfLeftOver();
  const caller = signedIn;
  if (!caller) return;
  const allowed = sections.filter((s) => may(caller, s.right));
  const named = allowed.find((s) => s.path === here().section);
  const section = named ?? allowed[0];
  if (!section) return;
  settle(named ? location.hash : addressOf(section.path));
  const id = param('id');
  patch(nav, allowed.map((s) => h('a', { href: addressOf(s.path), 'aria-current': s === section && 'page' }, s.title)));
  show(id || section.title, (signal) => ((id && section.one) || section.all)({ caller, id, signal }));
}

/** @param {Caller | null} who */
function setCaller(who) {
  signedIn = who;
  patch(nav);
  patch(part('#caller'), who?.name && [
    h('span', { class: 'muted' }, who.name),
    h('button', { class: 'quiet', onclick: () => signOut() }, 'Sign out'),
  ]);
  route();
}

function signOut(why = '') {
  const unanswered = doubts.all().map((d) => `${d.title}: this got no answer, and may have applied.`);
  session.end();
  patch(part('#toast'));
  setCaller(null);
  show('Sign in', () => signInPage([why, ...unanswered].filter(Boolean), setCaller));
}

addEventListener('hashchange', route);
addEventListener('doubts', showUnanswered);
addEventListener('unauthorized', () => signOut(session.get('key') && 'That key is no longer accepted.'));
show('Connecting', (signal) => live({ signal, load: () => get('whoami'), draw: (/** @type {Caller} */ who) => void setCaller(who) }).element);
