//go:build aws

package moto_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/stretchr/testify/require"

	"parley/infra/stack"
	"parley/infra/stack/moto"
	"parley/shared/blob"
	"parley/shared/blob/s3"
)

func TestAServerWithAKeyServesOnlyItsClientsAndTheirLinks(t *testing.T) {
	server, err := moto.Start("127.0.0.1", "KEYOFTHISRUN")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	template, err := stack.Load(nil)
	require.NoError(t, err)
	resources, err := server.Create(t.Context(), template, "parley-guarded")
	require.NoError(t, err)

	secret := &secretsmanager.GetSecretValueInput{SecretId: &resources.Secret}
	_, err = resources.Secrets.GetSecretValue(t.Context(), secret)
	require.NoError(t, err)
	_, err = resources.Secrets.GetSecretValue(t.Context(), secret, func(options *secretsmanager.Options) {
		options.Credentials = credentials.NewStaticCredentialsProvider("local", "local", "")
	})
	require.ErrorContains(t, err, "StatusCode: 403")

	bucket := s3.New(resources.S3, resources.Bucket)
	require.NoError(t, bucket.Put(t.Context(), "a", []byte("text")))
	link, err := bucket.SignGet(t.Context(), "a", blob.Download{}, time.Minute)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)
}
