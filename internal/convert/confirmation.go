package convert

import "context"

// confirmationNote is the kind of note which says that the swap of the wide
// columns needs Options.Swap. That one confirmation must not take the counter
// away too, because the old writers still rely on it.
const confirmationNote = "confirmation"

// resumesConfirmedWidening reports whether Options.Swap is meant for the first
// round of a conversion to Snowflake that has begun. After that round's swap, only
// the journal shows this.
func (s *session) resumesConfirmedWidening(ctx context.Context, request Request) (bool, error) {
	if request.To != Snowflake || !s.options.Swap {
		return false, nil
	}
	_, err := s.survey(ctx, request)
	return s.journal != nil && len(s.journal.notes(confirmationNote)) > 0, err
}
