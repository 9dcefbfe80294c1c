package panel

import (
	"context"
	"slices"
	"strings"

	"parley/shared/domain"
	"parley/shared/store"
)

// Group is a group with its sparks as the caller may see them now.
type Group struct {
	domain.Group
	Members []Member
}

// Member has only an id once its spark is deleted, or closed to the caller.
type Member struct {
	ID         string
	Name       string
	Discipline string
}

// CreateGroup stores a group of sparks that the caller may talk to.
func (s *Service) CreateGroup(ctx context.Context, caller domain.Caller, draft domain.Group) (Group, error) {
	draft.ID = store.NewID()
	return s.saveGroup(ctx, caller, draft.ID, func(*domain.Group) (domain.Group, error) {
		return s.checkGroup(ctx, caller, "", draft, nil)
	})
}

// UpdateGroup changes a group, and so the panels that have it.
func (s *Service) UpdateGroup(ctx context.Context, caller domain.Caller, id string, change func(*domain.Group)) (Group, error) {
	if id = strings.ToLower(id); !domain.IsUUID(id) {
		return Group{}, domain.NotFound("Group")
	}
	return s.saveGroup(ctx, caller, id, func(current *domain.Group) (domain.Group, error) {
		if current == nil {
			return domain.Group{}, domain.NotFound("Group")
		}
		next := *current
		change(&next)
		return s.checkGroup(ctx, caller, "", next, current.SparkIDs)
	})
}

func (s *Service) saveGroup(ctx context.Context, caller domain.Caller, id string, change func(*domain.Group) (domain.Group, error)) (Group, error) {
	group, err := s.parts.Store.SaveGroup(ctx, caller.Account.ID, id, change)
	if err != nil {
		return Group{}, err
	}
	return s.describeGroup(ctx, caller, group)
}

// checkGroup returns a group with its sparks named by id, each once. Those that
// it had before may stay, whatever has become of them. prefix starts a field's name.
func (s *Service) checkGroup(ctx context.Context, caller domain.Caller, prefix string, group domain.Group, before []string) (domain.Group, error) {
	if err := domain.CheckName(prefix+"name", group.Name); err != nil {
		return group, err
	}
	refs := group.SparkIDs
	if len(refs) == 0 || len(refs) > MaxSparks {
		return group, domain.Invalidf("%ssparkIds must have from 1 to %d sparks", prefix, MaxSparks)
	}
	passes, err := s.parts.Accounts.SparkPasses(ctx, caller, refs)
	if err != nil {
		return group, err
	}
	group.SparkIDs = nil
	for i, id := range refs {
		if spark, err := passes[i].Spark(); err == nil {
			id = spark.ID
		} else if refusal := domain.AsError(err); !slices.Contains(before, id) {
			return group, domain.Errorf(refusal.Code, "%ssparkIds[%d]: %s: %.64q", prefix, i, refusal.Message, id)
		}
		if !slices.Contains(group.SparkIDs, id) {
			group.SparkIDs = append(group.SparkIDs, id)
		}
	}
	return group, nil
}

// findGroups reads the account's groups by ids as the caller wrote them.
func (s *Service) findGroups(ctx context.Context, caller domain.Caller, ids ...string) (map[string]domain.Group, error) {
	var wellFormed []string
	for _, id := range ids {
		if id = strings.ToLower(id); domain.IsUUID(id) {
			wellFormed = append(wellFormed, id)
		}
	}
	return s.parts.Store.Groups(ctx, caller.Account.ID, wellFormed)
}

func (s *Service) findGroup(ctx context.Context, caller domain.Caller, id string) (domain.Group, error) {
	found, err := s.findGroups(ctx, caller, id)
	group, exists := found[strings.ToLower(id)]
	if !exists && err == nil {
		err = domain.NotFound("Group")
	}
	return group, err
}

// Group reads one of the caller's groups.
func (s *Service) Group(ctx context.Context, caller domain.Caller, id string) (Group, error) {
	group, err := s.findGroup(ctx, caller, id)
	if err != nil {
		return Group{}, err
	}
	return s.describeGroup(ctx, caller, group)
}

// Groups lists the caller's groups, newest first.
func (s *Service) Groups(ctx context.Context, caller domain.Caller, request domain.PageRequest) (domain.Page[Group], error) {
	request.Limit = min(request.Limit, maxPage)
	page, err := s.parts.Store.ListGroups(ctx, caller.Account.ID, request)
	if err != nil {
		return domain.Page[Group]{}, err
	}
	groups, err := s.withSparks(ctx, caller, page.Items...)
	return domain.Page[Group]{Items: groups, Next: page.Next}, err
}

// DeleteGroup takes a group out of its panels too. What it has answered stays.
func (s *Service) DeleteGroup(ctx context.Context, caller domain.Caller, id string) error {
	group, err := s.findGroup(ctx, caller, id)
	if err != nil {
		return err
	}
	return s.parts.Store.DeleteGroup(ctx, caller.Account.ID, group.ID)
}

func (s *Service) describeGroup(ctx context.Context, caller domain.Caller, group domain.Group) (Group, error) {
	described, err := s.withSparks(ctx, caller, group)
	if err != nil {
		return Group{}, err
	}
	return described[0], nil
}

// withSparks names the sparks of groups. It holds few whole sparks at a time.
func (s *Service) withSparks(ctx context.Context, caller domain.Caller, groups ...domain.Group) ([]Group, error) {
	members := map[string]Member{}
	for ids := range slices.Chunk(sparkIDsOf(groups), MaxSparks) {
		passes, err := s.parts.Accounts.SparkPasses(ctx, caller, ids)
		if err != nil {
			return nil, err
		}
		for i, id := range ids {
			// A refusal comes with an empty spark.
			spark, _ := passes[i].Spark()
			members[id] = Member{ID: id, Name: spark.Name, Discipline: spark.Discipline}
		}
	}
	described := make([]Group, len(groups))
	for i, group := range groups {
		described[i].Group = group
		for _, id := range group.SparkIDs {
			described[i].Members = append(described[i].Members, members[id])
		}
	}
	return described, nil
}

// sparkIDsOf lists each spark of some groups once, in their order.
func sparkIDsOf(groups []domain.Group) (ids []string) {
	seen := map[string]bool{}
	for _, group := range groups {
		for _, id := range group.SparkIDs {
			if !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
	}
	return ids
}
