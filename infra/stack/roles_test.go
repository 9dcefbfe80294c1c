package stack_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Lambda drops a message once about 16 invocations of one function have led to it:
// https://docs.aws.amazon.com/lambda/latest/dg/invocation-recursion.html
func TestAWorkerThatQueuesItsOwnJobsIsNotStoppedAsALoop(t *testing.T) {
	template, looping := load(t, nil), 0
	for name, function := range loadFunctions(t) {
		if function.Policy.Allows("sqs:SendMessage", "${"+function.Queue+".Arn}") {
			looping++
			assert.Equal(t, "Allow", template.Resources[function.ID].Properties["RecursiveLoop"], name)
		}
	}
	assert.NotZero(t, looping)
}

// A completion, a response that is not stored and a run without a thread keep their images and tool loops in scratch.
func TestFunctionsThatAnswerWithoutAConversationCanUseScratch(t *testing.T) {
	functions := loadFunctions(t)
	for _, name := range []string{"completion", "chats", "threads"} {
		for _, action := range []string{"s3:GetObject", "s3:PutObject", "s3:DeleteObject"} {
			assert.True(t, functions[name].Policy.Allows(action, "${Bucket.Arn}/tmp/accounts/a/images/b"), "%s by %s", action, name)
		}
	}
}
