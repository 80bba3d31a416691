// Package locktest is the conformance suite for [lock.Driver].
//
// A driver's tests start its real servers and call [Run] once. The suite reaches
// the servers through relays of its own, which is how it cuts one client off, or
// makes a node look dead or frozen, while other cases use the same servers.
package locktest

import (
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/lockstock/lockstock/pkg/lock"
)

// A Store is the thing under test.
type Store struct {
	// Addrs are the TCP addresses of its nodes: three of them, unless it cannot
	// [LoseNode]; none, if it cannot [BeCutOff].
	Addrs []string

	// Open returns a new client that shares no connection with any other. It must
	// reach the nodes through addrs, which stand for Addrs, and must succeed
	// while they are down. A namespace is printable text and may contain "/".
	Open func(namespace string, addrs []string) (lock.Driver, error)

	// Size counts what a namespace keeps in the store: its keys, files and the
	// entries inside them. The unit does not matter, so long as a name that was
	// left behind would add at least one.
	Size func(namespace string) (int, error)

	// Cannot is what the driver cannot do.
	Cannot []Ability

	// TellsContention says that its grants have a [lock.Grant.Contended].
	TellsContention bool
}

// An Ability is something that not every driver has.
type Ability string

const (
	// BeCutOff is having a network between the client and the store.
	BeCutOff Ability = "be cut off from its store"

	// LoseNode is carrying on without one node of three.
	LoseNode Ability = "lose one node of three"

	// RecoverGrant is learning from another node of a grant whose answer was lost.
	// A driver that cannot must be held up by it for no more than its TTL.
	RecoverGrant Ability = "recover a grant whose answer was lost"

	// ShareLeases is renewing and releasing a lease that another client acquired.
	// A driver that cannot must answer [errors.ErrUnsupported].
	ShareLeases Ability = "renew or release another client's lease"
)

// What this module's drivers cannot do. Those not listed can do everything.
var (
	MemlockCannot = []Ability{BeCutOff, LoseNode}

	// lockd chooses a lease's id and tells it once, in its answer.
	HttplockCannot = []Ability{RecoverGrant}

	// A file lock belongs to the process that took it, and so does its TTL: a
	// frozen process keeps its locks until they are released by force.
	FilelockCannot = []Ability{BeCutOff, LoseNode, ShareLeases}

	// One MySQL server takes all the writes.
	MysqllockCannot = []Ability{LoseNode}

	// A ZooKeeper ticket lives and dies with the session that wrote it.
	ZklockCannot = []Ability{ShareLeases}
)

type promise struct {
	name  string
	check func(*suite)
	needs Ability
	lacks Ability                // the case is for drivers without this
	only  func(lock.Driver) bool // the case is for drivers with an optional interface
	alone bool                   // it keeps the machine busy, or compares timings
}

func implements[Interface any](d lock.Driver) bool {
	_, ok := d.(Interface)
	return ok
}

var promises = []promise{
	{name: "OneHolderAtATimeWithRisingFences", check: oneHolderAtATime, alone: true},
	{name: "FencesRiseHoweverALeaseEnds", check: fencesRise},
	{name: "ManyNamesAreAllOrNothing", check: allOrNothing},
	{name: "ManyNamesInAnyOrderDoNotDeadlock", check: noDeadlock, alone: true},
	{name: "EveryNameIsItsOwnLock", check: awkwardNames},
	{name: "ALeaseTakesAThousandLongNames", check: thousandNames, alone: true},
	{name: "NamespacesAreApart", check: namespacesApart},
	{name: "StorageDoesNotGrowWithNames", check: storageIsBounded, alone: true},

	{name: "WaitersAreServedInArrivalOrder", check: arrivalOrder},
	{name: "WaiterForManyNamesIsNotOvertaken", check: notOvertaken},
	{name: "WaitersAreWokenNotPolling", check: wokenNotPolling, alone: true},
	{name: "WaiterKeepsItsPlacePastItsTTL", check: longWait},
	{name: "RefusalNamesWhatWasInTheWay", check: refusalContent},
	{name: "GivingUpLeavesNothingBehind", check: givingUp},
	{name: "CancellingAtAnyMomentLeavesNothingBehind", check: cancelAnyMoment, alone: true},
	{name: "ListShowsHoldersAndWaitersInOrder", check: listing},

	{name: "ReadersHoldTogetherAndExcludeWriters", check: readersHoldTogether},
	{name: "WaitingWriterIsNotPassedByReaders", check: writerIsNotPassed},
	{name: "ReadersTakeManyNames", check: sharedManyNames},
	{name: "ContendingReadersNeverMeetAWriter", check: readersAndWritersContend, alone: true},
	{name: "FencesOrderExclusiveGrantsAgainstTheRest", check: fencesOrderModes},
	{name: "SemaphoreIsFilledAndNoMore", check: semaphoreIsFilledAndNoMore},
	{name: "ContendedSemaphoreKeepsToItsSize", check: semaphoreContended, alone: true},
	{name: "SemaphoreServesInOrderWhoeverLeaves", check: semaphoreOrder},
	{name: "SemaphoreInUseRefusesAnotherSize", check: sizeMismatch},
	{name: "SemaphoreAndLockOnOneNameExcludeEachOther", check: semaphoreAndLockExclude},
	{name: "ExpiredPermitGoesToTheNext", check: permitExpires},
	{name: "LockIsFreeWhenItsLastHolderExpires", check: crowdExpires},
	{name: "ForcedReleaseEndsEveryHolder", check: forcedReleaseEndsAll},
	{name: "ListShowsModesAndPermits", check: listingModes},

	{name: "TTLStartsNoEarlierThanTheCall", check: freshStart},
	{name: "RenewalOutlastsTheTTL", check: renewal},
	{name: "UnrenewedLeaseLastsItsTTLAndIsNotRevived", check: expiry},
	{name: "DeadHoldersCostOneTTLInAll", check: deadHolders},
	{name: "ForcedReleaseEndsTheWholeLease", check: forcedRelease},
	{name: "ForcedReleaseTellsTheHolder", check: forcedReleaseTells},
	{name: "HolderHearsOfARivalAndOfNobodyElse", check: contention},
	{name: "EndedLeaseCannotTouchTheNext", check: endedLease},
	{name: "ForgedLeaseIDsAreLost", check: forgedIDs},
	{name: "AnyClientRenewsAndReleases", check: sharedLeases, needs: ShareLeases},
	{name: "OtherClientsAreToldTheyCannotRenew", check: unsharedLeases, lacks: ShareLeases},
	{name: "EndedContextFailsEveryCall", check: endedContext},
	{name: "AnyClientDescribesALease", check: describing, only: implements[lock.Describer]},

	{name: "OneOfManyRunsBegins", check: oneRunOfMany, only: implements[lock.OnceAcquirer], alone: true},
	{name: "PeriodOutlivesItsLease", check: periodOutlivesLease, only: implements[lock.OnceAcquirer]},
	{name: "NextRunBeginsWhenThePeriodIsOver", check: periodEnds, only: implements[lock.OnceAcquirer]},
	{name: "RunThatOutlastsItsPeriodIsNotOverlapped", check: longRun, only: implements[lock.OnceAcquirer]},
	{name: "StorageDoesNotGrowWithRuns", check: runsAreForgotten, only: implements[lock.OnceAcquirer]},

	{name: "WatcherHearsEveryKindOfChange", check: watcherHearsEveryKindOfChange},
	{name: "WatchOfAnUnchangedLockEndsOnTime", check: watchEndsOnTime},
	{name: "WatcherIsToldPromptly", check: watcherIsTold, only: implements[lock.Watcher], alone: true},

	{name: "CutOffHolderIsToldBeforeTheNextStarts", check: holderToldFirst, needs: BeCutOff},
	{name: "DeadWaitersCostOneTTLInAll", check: deadWaiters, needs: BeCutOff},
	{name: "LostRepliesLeaveNothingBehind", check: lostReplies, needs: BeCutOff},
	{name: "CallsReturnOnTimeWithTheStoreDown", check: storeFails(down), needs: BeCutOff},
	{name: "CallsReturnOnTimeWithTheStoreFrozen", check: storeFails(frozen), needs: BeCutOff},
	{name: "ClientMayStartBeforeItsStore", check: startsFirst, needs: BeCutOff},
	{name: "DeadNodeDoesNotSlowGrants", check: nodeFails(down), needs: LoseNode, alone: true},
	{name: "FrozenNodeDoesNotSlowGrants", check: nodeFails(frozen), needs: LoseNode, alone: true},
}

// Run checks every promise of [lock.Driver], and of the optional interfaces that the
// driver has, each as a subtest in a namespace of its own. It then checks that closing
// the clients left no goroutine behind, so no other test may run meanwhile.
func Run(t *testing.T, store Store) {
	can := func(a Ability) bool { return !slices.Contains(store.Cannot, a) }
	if n := len(store.Addrs); can(BeCutOff) && n == 0 || can(LoseNode) && n != 3 {
		t.Fatalf("the store has %d nodes, too few for a driver that only cannot %q", n, store.Cannot)
	}
	before := goleak.IgnoreCurrent()

	s := newSuite(t, store)
	sample, err := store.Open(s.namespace, store.Addrs)
	s.must("open", err)
	applicable := slices.DeleteFunc(slices.Clone(promises), func(p promise) bool {
		return !can(p.needs) || p.lacks != "" && can(p.lacks) || p.only != nil && !p.only(sample)
	})
	s.must("close", sample.Close())
	run := func(p promise) {
		t.Run(p.name, func(t *testing.T) { p.check(newSuite(t, store)) })
	}
	// Most cases wait for a TTL to pass, and t.Parallel would let only as many
	// do that at once as there are cores. All at once, their clients would swamp a
	// small machine.
	var together sync.WaitGroup
	running := make(chan struct{}, 12)
	for _, p := range applicable {
		if !p.alone {
			running <- struct{}{}
			together.Go(func() {
				defer func() { <-running }()
				run(p)
			})
		}
	}
	together.Wait()
	for _, p := range applicable {
		if p.alone {
			run(p)
		}
	}

	t.Run("CloseLeavesNoGoroutine", func(t *testing.T) {
		newSuite(t, store).eventually("goroutines have ended", func() error { return goleak.Find(before) })
	})
}
