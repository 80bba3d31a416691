// The types that the console's JSDoc comments share. Of the API's answers, they have only what the console reads.

type Child = Node | string | number | false | null | undefined | Child[];
type Attribute = string | number | boolean | null | undefined | Record<string, string> | ((event: Event) => unknown);
type Attributes = Record<string, Attribute>;
type Query = Record<string, string | number | boolean | string[] | undefined>;
type Page = (context: { caller: Caller; id: string; signal: AbortSignal }) => Child;

interface Column<Row> { title: string; kind: string; cell: (row: Row) => Child }

/** A change as it is sent. Its key makes it apply at most once. */
interface Sending { method: string; path: string; body: object; key: string }

/** A change that was sent and may have applied. Its entries are what was typed, as label and value. */
interface Doubt { title: string; text: string; entries: string[]; sending: Sending; at: number }

/** Products or coupons, and the words for them. */
interface Shelf {
  name: 'products' | 'coupons';
  title: string;
  open: string;
  sold: string;
  gone: string;
  takers: string;
  none: string;
}

interface Caller { name: string; admin: boolean; grants?: string[] }

interface Counts { stock: number; held: number; sold: number; shortfall: number }

interface Goods extends Counts {
  id: string;
  name: string;
  published: boolean;
  version: number;
  starts_at?: string;
  ends_at?: string;
  per_user_limit?: number;
}

interface Entry {
  version: number;
  kind: string;
  change: Counts;
  stock: number;
  at: string;
  reason?: string;
  actor?: string;
  order_id?: string;
}

interface Item { product_id: string; quantity: number; returned: number; restocked?: number }

interface Order {
  id: string;
  status: 'held' | 'confirmed' | 'cancelled' | 'expired';
  items: Item[];
  created_at: string;
  reference?: string;
  user_id?: string;
  coupon_id?: string;
  expires_at?: string;
}

interface Slot { id: string; start: string; end: string; capacity: number }
interface SlotLeft extends Slot { booked: number; remaining: number }
interface Day { date: string; open: boolean; code?: string; reason?: string; slots: SlotLeft[] }

interface Calendar {
  id: string;
  time_zone: string;
  slots: Slot[];
  lead_days: number;
  review_stages: number;
  distinct_reviewers?: boolean;
}

interface Review { stage: number; decision: 'approve' | 'reject'; reviewer: string; reason?: string; at?: string }

interface Booking {
  id: string;
  calendar_id: string;
  user_id: string;
  date: string;
  slot_id: string;
  status: 'pending' | 'approved' | 'rejected' | 'cancelled';
  review_stages: number;
  reviews: Review[];
  unique_key?: string;
  details?: unknown;
  stranded?: 'day_closed' | 'slot_removed';
  outcome?: 'attended' | 'no_show';
}

interface Violation { resource: string; rule: string; detail: string }
interface Audit { ok: boolean; violations: Violation[]; truncated?: boolean }

interface Party { owner: string; since: string; fence?: number }
interface HeldLock { name: string; holders: Party[]; waiters: Party[] }
interface Locks { strategy: string; lockless: boolean; locks: HeldLock[]; total: number; at: string }
