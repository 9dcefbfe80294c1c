package account

import (
	"context"

	"parley/shared/domain"
	"parley/shared/llm"
	"parley/shared/store"
)

// Admin is the operations that only an admin may call.
type Admin struct{ service *Service }

// Admin returns those operations, if the caller is an admin.
func (s *Service) Admin(caller domain.Caller) (Admin, error) {
	if !caller.Account.IsAdmin {
		return Admin{}, domain.AccessDenied()
	}
	return Admin{s}, nil
}

// CreateAccount makes an account as fill describes it, and returns the secret of its first key.
func (a Admin) CreateAccount(ctx context.Context, fill func(*domain.Account)) (domain.Account, string, error) {
	rows := a.service.store
	account := domain.Account{ID: store.NewID(), CreatedAt: rows.Now()}
	if err := a.changeAccount(ctx, &account, fill); err != nil {
		return account, "", err
	}
	secret := NewSecret()
	return account, secret, rows.CreateAccount(ctx, account, a.service.newKey(account.ID, "first", domain.ScopeFull, secret))
}

// UpdateAccount changes an account.
func (a Admin) UpdateAccount(ctx context.Context, id string, change func(*domain.Account)) (domain.Account, error) {
	account, err := a.service.store.UpdateAccount(ctx, id, func(account *domain.Account) error {
		return a.changeAccount(ctx, account, change)
	})
	if err != nil {
		return account, err
	}
	err = a.service.store.ClearDeletedTeams(ctx, &account.TeamID)
	return account, err
}

func (a Admin) changeAccount(ctx context.Context, account *domain.Account, change func(*domain.Account)) error {
	teamBefore := account.TeamID
	change(account)
	if account.TeamID != "" && account.TeamID != teamBefore {
		_, err := a.service.store.Team(ctx, account.TeamID)
		if domain.HasCode(err, domain.CodeNotFound) {
			return domain.Invalidf("teamId names no team")
		}
		if err != nil {
			return err
		}
	}
	return domain.CheckName("name", account.Name)
}

// Account reads one account.
func (a Admin) Account(ctx context.Context, id string) (domain.Account, error) {
	return a.service.store.Account(ctx, id)
}

// Accounts lists the stage's accounts.
func (a Admin) Accounts(ctx context.Context, request domain.PageRequest) (domain.Page[domain.Account], error) {
	page, err := a.service.store.Accounts(ctx, request)
	if err != nil {
		return page, err
	}
	teamIDs := make([]*string, len(page.Items))
	for i := range page.Items {
		teamIDs[i] = &page.Items[i].TeamID
	}
	return page, a.service.store.ClearDeletedTeams(ctx, teamIDs...)
}

// CreateTeam makes a team as fill describes it.
func (a Admin) CreateTeam(ctx context.Context, fill func(*domain.Team)) (domain.Team, error) {
	team := domain.Team{ID: store.NewID(), CreatedAt: a.service.store.Now()}
	fill(&team)
	if err := checkTeam(team); err != nil {
		return team, err
	}
	return team, a.service.store.CreateTeam(ctx, team)
}

// UpdateTeam changes a team.
func (a Admin) UpdateTeam(ctx context.Context, id string, change func(*domain.Team)) (domain.Team, error) {
	return a.service.store.UpdateTeam(ctx, id, func(team *domain.Team) error {
		change(team)
		return checkTeam(*team)
	})
}

func checkTeam(team domain.Team) error {
	if team.PreferredProvider != "" {
		if err := llm.CheckProvider(team.PreferredProvider); err != nil {
			return domain.Invalidf("preferredProvider: %s", domain.AsError(err).Message)
		}
	}
	return domain.CheckName("name", team.Name)
}

// Teams lists the stage's teams.
func (a Admin) Teams(ctx context.Context, request domain.PageRequest) (domain.Page[domain.Team], error) {
	return a.service.store.Teams(ctx, request)
}

// DeleteTeam dissolves a team. Its members and their sparks stay, in no team.
func (a Admin) DeleteTeam(ctx context.Context, id string) error {
	if _, err := a.service.store.Team(ctx, id); err != nil {
		return err
	}
	return a.service.store.DeleteTeam(ctx, id)
}
