package main

import (
	"cmp"
	"context"
	"hash/fnv"
	"math/rand/v2"
	"regexp"
	"slices"

	"github.com/lockstock/lockstock/tests/chaos/rig"
	"github.com/lockstock/lockstock/tests/chaos/traffic"
	"github.com/lockstock/lockstock/tests/check"
	"github.com/lockstock/lockstock/tests/cluster"
)

// A scenario is a row of the table.
type scenario struct {
	name     string
	setup    rig.Setup
	workload workload
	fault    fault

	// mustBreak makes it a control: a design known to be wrong, which shows that
	// the fault and the check can catch one.
	mustBreak check.Rule
}

func (s scenario) String() string {
	return cmp.Or(string(s.setup.Topology), s.setup.Strategy, string(s.setup.Backend)) + "/" + s.name
}

type workload func(context.Context, *rig.Rig) (traffic.Workload, error)

var (
	shop             = shopWith(traffic.Shop{})
	plainShop        = shopWith(traffic.Shop{Plain: true}) // makes sure that a stale holder has something to write
	shopWithRegulars = shopWith(traffic.Shop{Regulars: true})
	shopReadByID     = shopWith(traffic.Shop{Plain: true, ByID: true})
	crowdedShop      = shopWith(traffic.Shop{Crowd: true})
	flashSale        = shopWith(traffic.Shop{Crowd: true, Stampede: true})
)

func shopWith(options traffic.Shop) workload {
	return func(_ context.Context, r *rig.Rig) (traffic.Workload, error) {
		s := options
		s.Addr, s.Replicas, s.DB, s.Released = r.Addr, r.ReplicaAddrs, r.DB, r.Setup.Released
		return &s, nil
	}
}

func counter(unfenced bool) workload {
	return func(ctx context.Context, r *rig.Rig) (traffic.Workload, error) {
		lockd, err := r.Lockd(ctx)
		if err != nil {
			return nil, err
		}
		return &traffic.Counter{Locker: lockd.Locker, DB: r.DB, Unfenced: unfenced}, nil
	}
}

// scenarios returns those whose "backend/name", "strategy/name" or "topology/name" matches.
func scenarios(pick *regexp.Regexp) []scenario {
	all := slices.Concat(onBackend(rig.Redis), onBackend(rig.Etcd), underACrowd(rig.Redis), underACrowd(rig.Etcd), onMySQLLocks(), onStrategies(), []scenario{
		{name: "mysql-backup-lock", setup: rig.Setup{Backend: rig.Redis}, workload: shop, fault: lockForBackup},
		{name: "write-reply-dropped", setup: rig.Setup{Backend: rig.Redis}, workload: plainShop, fault: dropCommitReply(cluster.Loaded, true)},
		{name: "commit-overtaken", setup: rig.Setup{Backend: rig.Redis}, workload: plainShop, fault: overtakeCommit},
		{name: "control-follow-ids", setup: rig.Setup{Backend: rig.Redis}, workload: shopReadByID, fault: overtakeCommit, mustBreak: check.Skipped},
		{name: "leader-killed", setup: rig.Setup{Backend: rig.Etcd}, workload: shop, fault: killEtcdLeader},
		{name: "session-expired", setup: rig.Setup{Backend: rig.ZooKeeper}, workload: shop, fault: cutOff(cluster.Loaded, lockLinks)},
		{name: "control-unsafe-local", setup: unsafe(rig.Redis, "unsafe-local"), workload: plainShop, fault: freezeLocalHolder, mustBreak: check.NotConserved},
	}, fromTheRelease(), onReplicatedMySQL())
	return slices.DeleteFunc(all, func(s scenario) bool { return !pick.MatchString(s.String()) })
}

// atEachStep kills and freezes the replica that is writing.
func atEachStep(setup rig.Setup) (all []scenario) {
	for _, step := range cluster.Steps {
		all = append(all,
			scenario{name: "kill-" + string(step), setup: setup, workload: shop, fault: killHolder(step)},
			scenario{name: "freeze-" + string(step), setup: setup, workload: shop, fault: freezeHolder(step)},
		)
	}
	return all
}

func onStrategies() (all []scenario) {
	with := func(strategy string) rig.Setup { return rig.Setup{Backend: rig.Redis, Strategy: strategy} }
	for _, strategy := range []string{"pessimistic", "optimistic", "conditional", "queue", "preload"} {
		all = append(all, atEachStep(with(strategy))...)
	}
	return append(all, []scenario{
		{name: "cut-from-mysql", setup: with("queue"), workload: shop, fault: cutOff(cluster.InTransaction, databaseLink)},
		{name: "redis-wiped", setup: with("queue"), workload: shop, fault: wipeRedis},
		{name: "redis-wiped", setup: with("preload"), workload: shop, fault: wipeRedis},
	}...)
}

func onBackend(b rig.Backend) []scenario {
	plain, optimistic := rig.Setup{Backend: b}, rig.Setup{Backend: b, Flags: "--lock-on-unavailable optimistic"}
	all := atEachStep(plain)
	add := func(name string, f fault) {
		all = append(all, scenario{name: name, setup: plain, workload: shop, fault: f})
	}
	add("cut-from-locks", cutOff(cluster.Loaded, lockLinks))
	add("cut-from-mysql", cutOff(cluster.InTransaction, databaseLink))
	add("commit-reply-dropped", dropCommitReply(cluster.InTransaction, true))
	add("commit-reply-silent", dropCommitReply(cluster.InTransaction, false))
	add("slow-links", slowLinks)
	add("force-released", forceRelease)
	for _, how := range []harm{killed, frozen} {
		add("minority-"+how.name, loseMinority(how))
		add("majority-"+how.name, loseMajority(how))
		add("mysql-"+how.name, loseDatabase(how))
	}
	add("store-wiped", wipeStore)
	add("rolling-restart", rollingRestart)
	add("backend-switched", switchBackend)
	return append(all, []scenario{
		{name: "optimistic-majority-killed", setup: optimistic, workload: shop, fault: sellWithoutLocks},
		{name: "counter-freeze", setup: plain, workload: counter(false), fault: freezeWorker},
		{name: "counter-lockd-killed", setup: plain, workload: counter(false), fault: killLockd},
		{name: "control-counter-unfenced", setup: plain, workload: counter(true), fault: freezeWorker, mustBreak: check.LostUpdate},
		{name: "control-unsafe-unfenced", setup: unsafe(b, "unsafe-unfenced"), workload: plainShop, fault: freezeHolder(cluster.Loaded), mustBreak: check.NotConserved},
	}...)
}

func underACrowd(b rig.Backend) (all []scenario) {
	add := func(name string, w workload, f fault) {
		all = append(all, scenario{name: name, setup: rig.Setup{Backend: b}, workload: w, fault: f})
	}
	for _, step := range []cluster.Step{cluster.Loaded, cluster.InTransaction, cluster.Committed} {
		add("hub-frozen-"+string(step), crowdedShop, loseHub(step, frozen))
	}
	add("hub-killed", crowdedShop, loseHub(cluster.Committed, killed))
	add("hub-cut-from-mysql", crowdedShop, cutHubOff)
	add("hub-rolled", crowdedShop, rollUnderACrowd)
	add("guest-killed", crowdedShop, loseGuest(killed))
	add("guest-frozen", crowdedShop, loseGuest(frozen))
	add("stampede", flashSale, loseRefusers)
	return all
}

// onMySQLLocks is a sample of [onBackend]. There are no nodes to lose, and each fault of the
// database is one of the lock store too.
func onMySQLLocks() []scenario {
	sample := regexp.MustCompile(`^(kill-(loaded|in-transaction)|freeze-.*|cut-from-mysql|commit-reply-.*|slow-links|force-released|mysql-.*|rolling-restart|counter-.*|control-unsafe-unfenced)$`)
	all := slices.DeleteFunc(onBackend(rig.MySQL), func(s scenario) bool { return !sample.MatchString(s.name) })
	return append(all, scenario{name: "store-wiped", setup: rig.Setup{Backend: rig.MySQL}, workload: shop, fault: dropLockTables})
}

func fromTheRelease() (all []scenario) {
	for _, setup := range []rig.Setup{
		{Released: true, Backend: rig.Redis},
		{Released: true, Backend: rig.Etcd},
		{Released: true, Backend: rig.Redis, Strategy: "queue"},
	} {
		all = append(all, scenario{name: "upgrade", setup: setup, workload: shopWithRegulars, fault: upgrade})
	}
	return append(all, scenario{name: "control-upgrade-apart", setup: all[0].setup, workload: shop, fault: upgradeApart, mustBreak: check.SoldInPause})
}

func onReplicatedMySQL() (all []scenario) {
	on := func(t rig.Topology, name string, f fault) scenario {
		return scenario{name: name, setup: rig.Setup{Topology: t, Backend: rig.Redis}, workload: shopWithRegulars, fault: f}
	}
	withLocks := func(t rig.Topology, name string, f fault) scenario {
		s := on(t, "locks-"+name, f)
		s.setup.Backend = rig.MySQL
		return s
	}
	control := on(rig.AsyncPair, "control-primary-killed-ahead", killPrimaryAhead)
	control.mustBreak = check.LostOrder
	return []scenario{
		on(rig.SemiSyncPair, "primary-killed", killPrimary),
		on(rig.SemiSyncPair, "primary-killed-ahead", killPrimaryAhead),
		on(rig.SemiSyncPair, "primary-frozen", freezePrimary),
		on(rig.SemiSyncPair, "primary-demoted", demotePrimary),
		on(rig.SemiSyncPair, "promotion-late", promoteLate),
		on(rig.SemiSyncPair, "replica-frozen", stallCommits),
		withLocks(rig.SemiSyncPair, "primary-killed-ahead", killPrimaryAhead),
		withLocks(rig.SemiSyncPair, "primary-frozen", freezePrimary),
		withLocks(rig.SemiSyncPair, "primary-demoted", demotePrimary),
		control,
		on(rig.GroupReplication, "writer-killed", killWriter),
		on(rig.GroupReplication, "writer-moved", moveWriter),
		withLocks(rig.GroupReplication, "writer-moved", moveWriter),
	}
}

func unsafe(b rig.Backend, strategy string) rig.Setup {
	return rig.Setup{Backend: b, Flags: "--allow-unsafe --strategy " + strategy}
}

// schedule returns the order of one pass. It keeps each setup's rounds together, so
// that the same replicas live through one fault after another.
func schedule(all []scenario, seed uint64) []scenario {
	order := slices.Clone(all)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	place := func(s scenario) int {
		return slices.IndexFunc(all, func(first scenario) bool { return first.setup == s.setup })
	}
	slices.SortStableFunc(order, func(a, b scenario) int { return place(a) - place(b) })
	return order
}

// choices returns the source of a round's steps, victims and calls. It depends on the
// seed and the name alone, so a round can be repeated without the others.
func (s scenario) choices(seed uint64) *rand.Rand {
	name := fnv.New64a()
	name.Write([]byte(s.String()))
	return rand.New(rand.NewPCG(seed, name.Sum64()))
}
