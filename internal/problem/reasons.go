package problem

import "google.golang.org/grpc/codes"

// Reason says why a call or an operation failed. Its name is ErrorInfo.reason
// and part of the API: add reasons, never rename one.
type Reason struct {
	Name string
	Code codes.Code
}

// Reasons for refusing a request.
var (
	InvalidArgument  = Reason{"INVALID_ARGUMENT", codes.InvalidArgument}
	RequestTooLarge  = Reason{"REQUEST_TOO_LARGE", codes.InvalidArgument}
	RequestIDReused  = Reason{"REQUEST_ID_REUSED", codes.InvalidArgument}
	Unauthenticated  = Reason{"UNAUTHENTICATED", codes.Unauthenticated}
	PermissionDenied = Reason{"PERMISSION_DENIED", codes.PermissionDenied}
	NotFound         = Reason{"NOT_FOUND", codes.NotFound}
	AlreadyExists    = Reason{"ALREADY_EXISTS", codes.AlreadyExists}
	UpstreamIDTaken  = Reason{"UPSTREAM_ID_TAKEN", codes.AlreadyExists}
	EtagMismatch     = Reason{"ETAG_MISMATCH", codes.Aborted}
	QueueFull        = Reason{"QUEUE_FULL", codes.ResourceExhausted}
	RateLimited      = Reason{"RATE_LIMITED", codes.ResourceExhausted}
	Unimplemented    = Reason{"UNIMPLEMENTED", codes.Unimplemented}

	ProjectNotAllowed = Reason{"PROJECT_NOT_ALLOWED", codes.PermissionDenied}
	InUse             = Reason{"IN_USE", codes.FailedPrecondition}
	HasNodePools      = Reason{"HAS_NODE_POOLS", codes.FailedPrecondition}
	DeletionProtected = Reason{"DELETION_PROTECTED", codes.FailedPrecondition}
	BeingDeleted      = Reason{"BEING_DELETED", codes.FailedPrecondition}
	WrongState        = Reason{"WRONG_STATE", codes.FailedPrecondition}
	ObserveOnly       = Reason{"OBSERVE_ONLY", codes.FailedPrecondition}
	VersionSkew       = Reason{"VERSION_SKEW", codes.FailedPrecondition}
	NotSupported      = Reason{"NOT_SUPPORTED", codes.FailedPrecondition}
)

// Reasons for which a watch is refused or ended.
var (
	ResumeTokenExpired = Reason{"RESUME_TOKEN_EXPIRED", codes.OutOfRange}
	TooManyWatches     = Reason{"TOO_MANY_WATCHES", codes.ResourceExhausted}
	WatchTooSlow       = Reason{"WATCH_TOO_SLOW", codes.Aborted}
)

// Reasons for which an operation fails.
var (
	Cancelled        = Reason{"CANCELLED", codes.Canceled}
	CreateFailed     = Reason{"CREATE_FAILED", codes.FailedPrecondition}
	UpstreamNamesake = Reason{"UPSTREAM_NAMESAKE", codes.AlreadyExists}
	UpstreamMissing  = Reason{"UPSTREAM_MISSING", codes.FailedPrecondition}
	UpstreamRefused  = Reason{"UPSTREAM_REFUSED", codes.FailedPrecondition}
	Restored         = Reason{"DATABASE_RESTORED", codes.Aborted}
	OutcomeUnknown   = Reason{"OUTCOME_UNKNOWN", codes.DeadlineExceeded}
)

// Reasons that are not the caller's doing.
var (
	Unavailable         = Reason{"UNAVAILABLE", codes.Unavailable}
	Overloaded          = Reason{"OVERLOADED", codes.Unavailable}
	UpstreamUnavailable = Reason{"UPSTREAM_UNAVAILABLE", codes.Unavailable}
	DeadlineExceeded    = Reason{"DEADLINE_EXCEEDED", codes.DeadlineExceeded}
	Internal            = Reason{"INTERNAL", codes.Internal}
)
