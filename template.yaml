AWSTemplateFormatVersion: "2010-09-09"
Transform:
  - AWS::LanguageExtensions # lets DeletionPolicy depend on the stage
  - AWS::Serverless-2016-10-31
Description: Parley, a persona chat API. One stack is one stage; see docs/deploy.md.

Parameters:
  Stage:
    Type: String
    Default: dev
    AllowedPattern: "[a-z][a-z0-9]{0,19}"
    Description: The stage's name. In prod, the table, bucket, secret and logs outlive the stack.
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
    Description: Must be the same for sam build and for the command that uses the build.
  Profile:
    Type: String
    Default: standard
    AllowedValues: [standard, small]
    Description: Use small in a new AWS account, which may allow only 512 MB a function and 10 executions at once.
  ProtectTable:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Deletion protection for the table. make deploy sets it in prod once the stack exists.

  Bedrock:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether the stage may call models on Amazon Bedrock, which needs no key.
  Model:
    Type: String
    Default: ""
    Description: The default model, as provider/model. Empty follows the keys in the secret.
  SummaryModel:
    Type: String
    Default: ""
    Description: The model that writes summaries, as provider/model.
  EmbeddingModel:
    Type: String
    Default: ""
    Description: The embedding model, as provider/model, or none.
  OpenAIApi:
    Type: String
    Default: responses
    AllowedValues: [responses, chat]
    Description: Use chat for servers that are compatible with OpenAI's Chat Completions.
  OpenAIBaseUrl:
    Type: String
    Default: ""
  AnthropicBaseUrl:
    Type: String
    Default: ""
  GoogleBaseUrl:
    Type: String
    Default: ""
  FirecrawlBaseUrl:
    Type: String
    Default: ""
  Fallback:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Whether the other providers' default models answer when the stage's own cannot.
  ContextTokens:
    Type: Number
    Default: 100000
    MinValue: 1000
    Description: The most that a stored turn gives to a model.
  RateLimit:
    Type: Number
    Default: 300
    MinValue: 1
    Description: Requests a minute for an account with no limit of its own.
  InternalTools:
    Type: String
    Default: ""
    Description: The internal tools on offer, separated by commas. Empty is all; none is none.
  FetchAllow:
    Type: String
    Default: ""
    AllowedPattern: '^([^\s,/]+:\d+(,|$))*$'
    ConstraintDescription: takes host:port pairs, with commas and no spaces between them
    Description: The host:port pairs that may be fetched although private, separated by commas.
  CorsOrigins:
    Type: String
    Default: ""
    AllowedPattern: '^((\*|[a-z][a-z0-9+.-]*://[^\s,/?#@]+)(,|$))*$'
    ConstraintDescription: takes origins such as https://app.example.com, with commas and no spaces between them
    Description: The browser origins that may call the API and upload files, separated by commas.

  DomainName:
    Type: String
    Default: ""
    Description: A custom domain for the API. Needs CertificateArn.
  CertificateArn:
    Type: String
    Default: ""
    Description: An ACM certificate for DomainName, in the stack's region.
  HostedZoneId:
    Type: String
    Default: ""
    Description: The Route 53 zone in which to make DomainName's record. Empty leaves DNS to you.

  ThrottleRate:
    Type: Number
    Default: 500
    MinValue: 1
    Description: Requests a second that the gateway admits on each route.
  ThrottleBurst:
    Type: Number
    Default: 1000
    MinValue: 1
  TurnMemory:
    Type: Number
    Default: 1024
    MinValue: 1024 # search indexes may take 500
    MaxValue: 10240
    Description: Megabytes for the functions that hold attachments and search indexes. The small profile has 512.
  WorkerConcurrency:
    Type: Number
    Default: 10
    MinValue: 2
    MaxValue: 1000
    Description: The most instances of each queue's worker that run at once. The small profile has 2.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365]
  Monitoring:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Whether to make the alarms and the dashboard, which are billed by the month.
  AlarmEmail:
    Type: String
    Default: ""
    Description: An address to subscribe to the alarms.

Rules:
  DomainNeedsCertificate:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref CertificateArn, ""]]
        AssertDescription: DomainName needs CertificateArn.

Conditions:
  IsProd: !Equals [!Ref Stage, prod]
  IsSmall: !Equals [!Ref Profile, small]
  IsTableProtected: !Equals [!Ref ProtectTable, "true"]
  HasBedrock: !Equals [!Ref Bedrock, "true"]
  HasCors: !Not [!Equals [!Ref CorsOrigins, ""]]
  HasDomain: !Not [!Equals [!Ref DomainName, ""]]
  HasZone: !And [!Condition HasDomain, !Not [!Equals [!Ref HostedZoneId, ""]]]
  IsMonitored: !Equals [!Ref Monitoring, "true"]
  HasAlarmEmail: !And [!Condition IsMonitored, !Not [!Equals [!Ref AlarmEmail, ""]]]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    MemorySize: 512
    Timeout: 28 # within the gateway's 29 seconds for a buffered route
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        PARLEY_STACK: !Ref AWS::StackName
        PARLEY_TABLE: !Ref Table
        PARLEY_BUCKET: !Ref Bucket
        PARLEY_SUMMARIZE_QUEUE: !Ref SummarizeQueue
        PARLEY_INGEST_QUEUE: !Ref IngestQueue
        PARLEY_PURGE_QUEUE: !Ref PurgeQueue
        PARLEY_BEDROCK: !Ref Bedrock
        PARLEY_MODEL: !Ref Model
        PARLEY_SUMMARY_MODEL: !Ref SummaryModel
        PARLEY_EMBEDDING_MODEL: !Ref EmbeddingModel
        PARLEY_OPENAI_API: !Ref OpenAIApi
        PARLEY_FALLBACK: !Ref Fallback
        PARLEY_CONTEXT_TOKENS: !Ref ContextTokens
        PARLEY_RATE_LIMIT: !Ref RateLimit
        PARLEY_INTERNAL_TOOLS: !Ref InternalTools
        PARLEY_FETCH_ALLOW: !Ref FetchAllow
        PARLEY_CORS_ORIGINS: !Ref CorsOrigins
        OPENAI_BASE_URL: !Ref OpenAIBaseUrl
        ANTHROPIC_BASE_URL: !Ref AnthropicBaseUrl
        GOOGLE_GEMINI_BASE_URL: !Ref GoogleBaseUrl
        FIRECRAWL_BASE_URL: !Ref FirecrawlBaseUrl
        AWS_EC2_METADATA_DISABLED: "true"
        # Spares a cold start its first collection. The functions' memory limit still bounds the heap.
        GOGC: "200"
        # How many files an instance has extract read at once. Each takes one of the account's executions.
        PARLEY_EXTRACT_CONCURRENCY: !If [IsSmall, 1, 10]
        # Empty on AWS. sam local can only set variables that are declared.
        AWS_ENDPOINT_URL: ""
        AWS_ENDPOINT_URL_LAMBDA: ""
        AWS_ENDPOINT_URL_BEDROCK_RUNTIME: ""

Resources:
  # ---- Gateway ----

  # The functions answer CORS preflights themselves, so every route takes ANY.
  Api:
    Type: AWS::Serverless::Api
    Properties:
      Name: !Ref AWS::StackName
      StageName: !Ref Stage
      OpenApiVersion: 3.0.1 # keeps SAM from adding a second stage named Stage
      EndpointConfiguration:
        Type: REGIONAL # an edge endpoint drops a stream that is silent for 30 seconds
      MethodSettings:
        - ResourcePath: /*
          HttpMethod: "*"
          ThrottlingRateLimit: !Ref ThrottleRate
          ThrottlingBurstLimit: !Ref ThrottleBurst
      # These hold nothing private, so a page of any origin may read them. A gateway
      # response has fixed headers, and cannot choose among CorsOrigins.
      GatewayResponses:
        DEFAULT_4XX:
          StatusCode: 400
          ResponseParameters:
            Headers:
              Access-Control-Allow-Origin: "'*'"
          ResponseTemplates:
            application/json: '{"statusCode":400,"statusMessage":"Bad request","message":"Bad request","code":"invalid_request","requestId":"$context.requestId"}'
        ACCESS_DENIED:
          StatusCode: 403
          ResponseParameters:
            Headers:
              Access-Control-Allow-Origin: "'*'"
          ResponseTemplates:
            application/json: '{"statusCode":403,"statusMessage":"Access denied","message":"Access denied","code":"forbidden","requestId":"$context.requestId"}'
        WAF_FILTERED:
          StatusCode: 403
          ResponseParameters:
            Headers:
              Access-Control-Allow-Origin: "'*'"
          ResponseTemplates:
            application/json: '{"statusCode":403,"statusMessage":"Access denied","message":"Access denied","code":"forbidden","requestId":"$context.requestId"}'
        MISSING_AUTHENTICATION_TOKEN:
          StatusCode: 404
          ResponseParameters:
            Headers:
              Access-Control-Allow-Origin: "'*'"
          ResponseTemplates:
            application/json: '{"statusCode":404,"statusMessage":"Route not found","message":"Route not found","code":"not_found","requestId":"$context.requestId"}'
        REQUEST_TOO_LARGE:
          StatusCode: 413
          ResponseParameters:
            Headers:
              Access-Control-Allow-Origin: "'*'"
          ResponseTemplates:
            application/json: '{"statusCode":413,"statusMessage":"Request body is too large","message":"Request body is too large","code":"too_large","requestId":"$context.requestId"}'
        THROTTLED:
          StatusCode: 429
          ResponseParameters:
            Headers:
              Access-Control-Allow-Origin: "'*'"
              Access-Control-Expose-Headers: "'Retry-After'"
              Retry-After: "'1'"
          ResponseTemplates:
            application/json: '{"statusCode":429,"statusMessage":"Too many requests","message":"Too many requests","code":"rate_limited","requestId":"$context.requestId"}'
        # Reported to be what a throttled function gives:
        # https://repost.aws/questions/QUL-z6rJbmR4meafB7MzYXxw
        INTEGRATION_FAILURE:
          StatusCode: 503
          ResponseParameters:
            Headers:
              Access-Control-Allow-Origin: "'*'"
              Access-Control-Expose-Headers: "'Retry-After'"
              Retry-After: "'1'"
          ResponseTemplates:
            application/json: '{"statusCode":503,"statusMessage":"The service is busy; try again","message":"The service is busy; try again","code":"unavailable","requestId":"$context.requestId"}'
        # Keeps the gateway's status: 500 if Lambda refused to run the function, and 502 if it crashed.
        # https://docs.aws.amazon.com/lambda/latest/dg/services-apigateway-errors.html
        DEFAULT_5XX:
          ResponseParameters:
            Headers:
              Access-Control-Allow-Origin: "'*'"
          ResponseTemplates:
            application/json: '{"statusCode":500,"statusMessage":"Internal server error","message":"Internal server error","code":"internal","requestId":"$context.requestId"}'
        INTEGRATION_TIMEOUT:
          StatusCode: 504
          ResponseParameters:
            Headers:
              Access-Control-Allow-Origin: "'*'"
          ResponseTemplates:
            application/json: '{"statusCode":504,"statusMessage":"The request timed out","message":"The request timed out","code":"timeout","requestId":"$context.requestId"}'

  Domain:
    Type: AWS::ApiGateway::DomainName
    Condition: HasDomain
    Properties:
      DomainName: !Ref DomainName
      RegionalCertificateArn: !Ref CertificateArn
      SecurityPolicy: TLS_1_2
      EndpointConfiguration:
        Types: [REGIONAL]

  DomainMapping:
    Type: AWS::ApiGateway::BasePathMapping
    Condition: HasDomain
    Properties:
      DomainName: !Ref Domain
      RestApiId: !Ref Api
      Stage: !Ref Api.Stage

  DomainRecord:
    Type: AWS::Route53::RecordSet
    Condition: HasZone
    Properties:
      HostedZoneId: !Ref HostedZoneId
      Name: !Ref DomainName
      Type: A
      AliasTarget:
        DNSName: !GetAtt Domain.RegionalDomainName
        HostedZoneId: !GetAtt Domain.RegionalHostedZoneId

  # ---- Streamed functions ----
  # RESPONSE_STREAM is SAM's spelling; STREAM passes validation and gives a buffered route.

  ChatsFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/chats
      Role: !GetAtt ChatsRole.Arn
      MemorySize: !If [IsSmall, 512, !Ref TurnMemory]
      Timeout: 300
      Environment:
        Variables:
          PARLEY_SECRET: !Ref Secret
          PARLEY_EXTRACT_FUNCTION: !Ref ExtractFunction
      Events:
        Chats:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/chats
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Chat:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/chats/{proxy+}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        EndUsers:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/end-users/{proxy+}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Feedback:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/feedback
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Responses:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/openai/responses
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Response:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/openai/responses/{proxy+}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Conversations:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/openai/conversations
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Conversation:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/openai/conversations/{proxy+}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        AiSdk:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/ai-sdk/{proxy+}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000

  CompletionFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/completion
      Role: !GetAtt CompletionRole.Arn
      MemorySize: !If [IsSmall, 512, !Ref TurnMemory]
      Timeout: 300
      Environment:
        Variables:
          PARLEY_SECRET: !Ref Secret
          PARLEY_EXTRACT_FUNCTION: !Ref ExtractFunction
      Events:
        Completion:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/sparks/{sparkId}/completion
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        OpenAI:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/openai/{proxy+}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000

  ThreadsFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/threads
      Role: !GetAtt ThreadsRole.Arn
      MemorySize: !If [IsSmall, 512, !Ref TurnMemory]
      Timeout: 300
      Environment:
        Variables:
          PARLEY_SECRET: !Ref Secret
          PARLEY_EXTRACT_FUNCTION: !Ref ExtractFunction
      Events:
        Cortex:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v2/{proxy+}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Snowflake:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /snowflake/{proxy+}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000

  PanelsFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/panels
      Role: !GetAtt PanelsRole.Arn
      MemorySize: !If [IsSmall, 512, !Ref TurnMemory]
      Timeout: 300
      Environment:
        Variables:
          PARLEY_SECRET: !Ref Secret
      Events:
        Groups:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/groups
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Group:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/groups/{proxy+}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Panels:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/panels
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000
        Panel:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/panels/{proxy+}
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 300000

  # ---- Buffered functions ----

  SparksFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/sparks
      Role: !GetAtt SparksRole.Arn
      Events:
        Sparks:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/sparks
        Spark:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/sparks/{sparkId}
        Shares:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/sparks/{sparkId}/shares/{proxy+}

  KnowledgeFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/knowledge
      Role: !GetAtt KnowledgeRole.Arn
      MemorySize: !If [IsSmall, 512, !Ref TurnMemory]
      Environment:
        Variables:
          PARLEY_SECRET: !Ref Secret
      Events:
        Items:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/sparks/{sparkId}/knowledge
        Item:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/sparks/{sparkId}/knowledge/{proxy+}

  UploadsFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/uploads
      Role: !GetAtt UploadsRole.Arn
      Events:
        Uploads:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /api/v1/uploads

  # Takes all other paths: keys, usage, admin, openapi.json, healthz, and the 404s.
  AccountsFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/accounts
      Role: !GetAtt AccountsRole.Arn
      Events:
        Rest:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: ANY
            Path: /{proxy+}

  # ---- Workers ----
  # The jobs of a batch run at the same time. Erasure relies on no function
  # running for longer than 300 seconds. The least MaximumConcurrency is 2, so in
  # the small profile the workers, and an extract for each ingest, take 8 executions.

  SummarizerFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/summarizer
      Role: !GetAtt SummarizerRole.Arn
      MemorySize: !If [IsSmall, 512, !Ref TurnMemory]
      Timeout: 300
      RecursiveLoop: Allow # it hands a long backlog on to its next job
      Environment:
        Variables:
          PARLEY_SECRET: !Ref Secret
      Events:
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt SummarizeQueue.Arn
            BatchSize: !If [IsSmall, 3, 10]
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !If [IsSmall, 2, !Ref WorkerConcurrency]

  IngestFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/ingest
      Role: !GetAtt IngestRole.Arn
      MemorySize: !If [IsSmall, 512, 2048]
      Timeout: 300
      RecursiveLoop: Allow # through an outage it queues an item again, for up to a day
      Environment:
        Variables:
          PARLEY_SECRET: !Ref Secret
          PARLEY_EXTRACT_FUNCTION: !Ref ExtractFunction
      Events:
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt IngestQueue.Arn
            BatchSize: 1 # a document may take most of the memory
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !If [IsSmall, 2, !Ref WorkerConcurrency]

  PurgeFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/purge
      Role: !GetAtt PurgeRole.Arn
      Timeout: 300
      RecursiveLoop: Allow # it queues its own next pass, which Lambda would stop as a loop
      Events:
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt PurgeQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig:
              MaximumConcurrency: !If [IsSmall, 2, !Ref WorkerConcurrency]

  # Parses callers' files, so its role reaches no table, no secret and no stored file.
  ExtractFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: go1.x
    Properties:
      CodeUri: functions/extract
      Role: !GetAtt ExtractRole.Arn
      MemorySize: !If [IsSmall, 512, 3008]
      Timeout: 300

  # ---- Data ----

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: !If [IsProd, RetainExceptOnCreate, Delete]
    UpdateReplacePolicy: !If [IsProd, Retain, Delete]
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      TimeToLiveSpecification:
        AttributeName: expires
        Enabled: true
      SSESpecification:
        SSEEnabled: true
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true
      # Never on at creation: the rollback of a failed first deployment could not delete the table.
      DeletionProtectionEnabled: !If [IsTableProtected, true, false]

  # Not versioned, so that an erased file is gone.
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: !If [IsProd, RetainExceptOnCreate, Delete]
    UpdateReplacePolicy: !If [IsProd, Retain, Delete]
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault:
              SSEAlgorithm: AES256
      OwnershipControls:
        Rules:
          - ObjectOwnership: BucketOwnerEnforced
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          - Id: temporary
            Status: Enabled
            Prefix: tmp/
            ExpirationInDays: 2
          - Id: unfinished-uploads
            Status: Enabled
            AbortIncompleteMultipartUpload:
              DaysAfterInitiation: 1
      CorsConfiguration: !If
        - HasCors
        - CorsRules:
            - AllowedOrigins: !Split [",", !Ref CorsOrigins]
              AllowedMethods: [GET, HEAD, PUT]
              AllowedHeaders: ["*"]
              ExposedHeaders: [Content-Disposition, ETag]
              MaxAge: 3600
        - !Ref AWS::NoValue

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: !If [IsProd, RetainExceptOnCreate, Delete]
    UpdateReplacePolicy: !If [IsProd, Retain, Delete]
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: OnlyTLS
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition:
              Bool:
                aws:SecureTransport: "false"

  # Filled after the first deployment. Editing SecretString here would overwrite the keys.
  Secret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: !If [IsProd, RetainExceptOnCreate, Delete]
    UpdateReplacePolicy: !If [IsProd, Retain, Delete]
    Properties:
      Description: A JSON object with any of OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY and FIRECRAWL_API_KEY.
      SecretString: "{}"

  # One group for all functions, so that one query follows a request.
  Logs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: !If [IsProd, RetainExceptOnCreate, Delete]
    UpdateReplacePolicy: !If [IsProd, Retain, Delete]
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # ---- Queues ----
  # Lambda asks for a visibility time-out of six times the function's. It is the wait
  # after a crash; a worker shortens it for a job that failed (queue.RetryDelay).

  SummarizeQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1800
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt SummarizeDeadLetters.Arn
        maxReceiveCount: 12

  SummarizeDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  IngestQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1800
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt IngestDeadLetters.Arn
        maxReceiveCount: 12

  IngestDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  PurgeQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1800
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt PurgeDeadLetters.Arn
        maxReceiveCount: 12

  # Queues purge.KindExpiry every purge.ExpiryInterval. A schedule has no hourly charge.
  ExpirySchedule:
    Type: AWS::Events::Rule
    Properties:
      ScheduleExpression: rate(3 hours)
      Targets:
        - Id: purge
          Arn: !GetAtt PurgeQueue.Arn
          Input: '{"kind":"expiry"}'

  PurgeQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref PurgeQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt PurgeQueue.Arn
            Condition: {ArnEquals: {"aws:SourceArn": !GetAtt ExpirySchedule.Arn}}

  PurgeDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  # ---- Permissions ----
  # The roles are written out because those that SAM makes may write to any log
  # group and read any queue. make test-aws checks each call against them.

  WriteLogs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !GetAtt Logs.Arn

  # Items by key, and no Scan. A transaction is authorised as the actions within it.
  UseTable:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - dynamodb:GetItem
              - dynamodb:BatchGetItem
              - dynamodb:Query
              - dynamodb:PutItem
              - dynamodb:UpdateItem
              - dynamodb:DeleteItem
              - dynamodb:ConditionCheckItem
            Resource: !GetAtt Table.Arn

  # An inference profile is checked together with its model in each region that it may route to, and
  # in none if it is global. The compatible routes also check the account's default project:
  # https://docs.aws.amazon.com/bedrock/latest/userguide/inference-responses-api.html
  CallBedrock:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasBedrock
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - bedrock:InvokeModel
              - bedrock:InvokeModelWithResponseStream
            Resource:
              - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
              - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/*
              - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:project/default

  ReadSecret:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref Secret

  # Without this, S3 answers a read of a missing object with 403 instead of 404.
  ListBucket:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Bucket.Arn

  CallExtract:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !GetAtt ExtractFunction.Arn
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
            Resource: !Sub "${Bucket.Arn}/tmp/extract/*"

  ChatsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseTable
        - !Ref ListBucket
        - !Ref ReadSecret
        - !Ref CallExtract
        - !If [HasBedrock, !Ref CallBedrock, !Ref AWS::NoValue]
      Policies:
        - PolicyName: chats
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: [!Sub "${Bucket.Arn}/accounts/*/conversations/*", !Sub "${Bucket.Arn}/tmp/accounts/*"]
              - Effect: Allow
                Action: s3:GetObject
                Resource: [!Sub "${Bucket.Arn}/accounts/*/uploads/*", !Sub "${Bucket.Arn}/accounts/*/memory/*", !Sub "${Bucket.Arn}/sparks/*/segments/*"]
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt SummarizeQueue.Arn, !GetAtt IngestQueue.Arn, !GetAtt PurgeQueue.Arn]

  CompletionRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseTable
        - !Ref ListBucket
        - !Ref ReadSecret
        - !Ref CallExtract
        - !If [HasBedrock, !Ref CallBedrock, !Ref AWS::NoValue]
      Policies:
        - PolicyName: completion
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub "${Bucket.Arn}/tmp/accounts/*"
              - Effect: Allow
                Action: s3:GetObject
                Resource: [!Sub "${Bucket.Arn}/accounts/*/uploads/*", !Sub "${Bucket.Arn}/sparks/*/segments/*"]
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt IngestQueue.Arn

  ThreadsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseTable
        - !Ref ListBucket
        - !Ref ReadSecret
        - !Ref CallExtract
        - !If [HasBedrock, !Ref CallBedrock, !Ref AWS::NoValue]
      Policies:
        - PolicyName: threads
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: [!Sub "${Bucket.Arn}/accounts/*/conversations/*", !Sub "${Bucket.Arn}/tmp/accounts/*"]
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub "${Bucket.Arn}/sparks/*/segments/*"
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt SummarizeQueue.Arn, !GetAtt IngestQueue.Arn, !GetAtt PurgeQueue.Arn]

  PanelsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseTable
        - !Ref ListBucket
        - !Ref ReadSecret
        - !If [HasBedrock, !Ref CallBedrock, !Ref AWS::NoValue]
      Policies:
        - PolicyName: panels
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub "${Bucket.Arn}/accounts/*/conversations/*"
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub "${Bucket.Arn}/sparks/*/segments/*"
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt SummarizeQueue.Arn, !GetAtt IngestQueue.Arn, !GetAtt PurgeQueue.Arn]

  SparksRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref UseTable]
      Policies:
        - PolicyName: sparks
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt PurgeQueue.Arn

  KnowledgeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseTable
        - !Ref ListBucket
        - !Ref ReadSecret
        - !If [HasBedrock, !Ref CallBedrock, !Ref AWS::NoValue]
      Policies:
        - PolicyName: knowledge
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub "${Bucket.Arn}/sparks/*/sources/*"
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub "${Bucket.Arn}/sparks/*/segments/*"
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt IngestQueue.Arn

  UploadsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref UseTable]
      Policies:
        - PolicyName: uploads
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:PutObject, s3:DeleteObject]
                Resource: !Sub "${Bucket.Arn}/accounts/*/uploads/*"
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt PurgeQueue.Arn

  AccountsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref UseTable]
      Policies:
        - PolicyName: accounts
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt PurgeQueue.Arn

  SummarizerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseTable
        - !Ref ListBucket
        - !Ref ReadSecret
        - !If [HasBedrock, !Ref CallBedrock, !Ref AWS::NoValue]
      Policies:
        - PolicyName: summarizer
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: [!Sub "${Bucket.Arn}/accounts/*/conversations/*", !Sub "${Bucket.Arn}/accounts/*/memory/*"]
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: !GetAtt SummarizeQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt SummarizeQueue.Arn

  IngestRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Ref WriteLogs
        - !Ref UseTable
        - !Ref ListBucket
        - !Ref ReadSecret
        - !Ref CallExtract
        - !If [HasBedrock, !Ref CallBedrock, !Ref AWS::NoValue]
      Policies:
        - PolicyName: ingest
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub "${Bucket.Arn}/sparks/*"
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub "${Bucket.Arn}/accounts/*/uploads/*"
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: !GetAtt IngestQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt IngestQueue.Arn

  PurgeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref UseTable, !Ref ListBucket]
      Policies:
        - PolicyName: purge
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: s3:DeleteObject
                Resource: [!Sub "${Bucket.Arn}/accounts/*", !Sub "${Bucket.Arn}/sparks/*", !Sub "${Bucket.Arn}/tmp/accounts/*"]
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: !GetAtt PurgeQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt PurgeQueue.Arn, !GetAtt SummarizeQueue.Arn]

  ExtractRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref ListBucket]
      Policies:
        - PolicyName: extract
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub "${Bucket.Arn}/tmp/extract/*"

  # ---- Monitoring ----

  AlarmTopic:
    Type: AWS::SNS::Topic
    Condition: IsMonitored

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties:
      TopicArn: !Ref AlarmTopic
      Protocol: email
      Endpoint: !Ref AlarmEmail

  GatewayErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: IsMonitored
    Properties:
      AlarmDescription: The gateway answered 5xx. If no other alarm is on, a function crashed or was throttled.
      Namespace: AWS/ApiGateway
      MetricName: 5XXError
      Dimensions: [{Name: ApiName, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: IsMonitored
    Properties:
      AlarmDescription: Requests failed within Parley, which includes streams that had begun.
      Namespace: Parley
      MetricName: ServerErrors
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ProviderErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: IsMonitored
    Properties:
      AlarmDescription: Calls to a model provider keep failing.
      Namespace: Parley
      MetricName: ProviderErrors
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 10
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  SummaryLagAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: IsMonitored
    Properties:
      AlarmDescription: Summaries are falling behind, so prompts are growing.
      Namespace: Parley
      MetricName: SummaryLag
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Average
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 40
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  TableThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: IsMonitored
    Properties:
      AlarmDescription: DynamoDB is throttling writes.
      Namespace: AWS/DynamoDB
      MetricName: WriteThrottleEvents
      Dimensions: [{Name: TableName, Value: !Ref Table}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 50
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  SummarizeDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: IsMonitored
    Properties:
      AlarmDescription: A summary job failed twelve times.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt SummarizeDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  IngestDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: IsMonitored
    Properties:
      AlarmDescription: A knowledge item could not be ingested in twelve attempts.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt IngestDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  PurgeDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: IsMonitored
    Properties:
      AlarmDescription: An erasure failed twelve times, and its data is still stored.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt PurgeDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Condition: IsMonitored
    Properties:
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region} # dashboards are global
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 12, "properties": {"title": "Requests", "stat": "Sum", "region": "${AWS::Region}", "metrics": [
            ["AWS/ApiGateway", "Count", "ApiName", "${AWS::StackName}"],
            ["AWS/ApiGateway", "4XXError", "ApiName", "${AWS::StackName}"],
            ["AWS/ApiGateway", "5XXError", "ApiName", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Errors", "stat": "Sum", "region": "${AWS::Region}", "metrics": [
            ["Parley", "ServerErrors", "Stack", "${AWS::StackName}"],
            ["Parley", "ProviderErrors", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Own latency by phase, p95", "stat": "p95", "region": "${AWS::Region}", "metrics": [
            ["Parley", "AuthLatency", "Stack", "${AWS::StackName}"],
            ["Parley", "ContextLatency", "Stack", "${AWS::StackName}"],
            ["Parley", "CommitLatency", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Total and model latency, p95", "stat": "p95", "region": "${AWS::Region}", "metrics": [
            ["Parley", "Latency", "Stack", "${AWS::StackName}"],
            ["Parley", "ModelLatency", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Tokens", "stat": "Sum", "region": "${AWS::Region}", "metrics": [
            ["Parley", "InputTokens", "Stack", "${AWS::StackName}"],
            ["Parley", "OutputTokens", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Messages awaiting a summary", "stat": "Maximum", "region": "${AWS::Region}", "metrics": [
            ["Parley", "SummaryLag", "Stack", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Age of the oldest job", "stat": "Maximum", "region": "${AWS::Region}", "metrics": [
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${SummarizeQueue.QueueName}"],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${IngestQueue.QueueName}"],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${PurgeQueue.QueueName}"]]}},
          {"type": "metric", "width": 12, "properties": {"title": "Table", "stat": "Sum", "region": "${AWS::Region}", "metrics": [
            ["AWS/DynamoDB", "ConsumedReadCapacityUnits", "TableName", "${Table}"],
            ["AWS/DynamoDB", "ConsumedWriteCapacityUnits", "TableName", "${Table}"],
            ["AWS/DynamoDB", "ReadThrottleEvents", "TableName", "${Table}"],
            ["AWS/DynamoDB", "WriteThrottleEvents", "TableName", "${Table}"]]}}
        ]}

Outputs:
  ApiUrl:
    Description: The base URL of the API.
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}
      - !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/${Stage}
  TableName:
    Value: !Ref Table
  BucketName:
    Value: !Ref Bucket
  SecretArn:
    Description: The secret that takes the provider keys.
    Value: !Ref Secret
  LogGroup:
    Value: !Ref Logs
  DomainTarget:
    Condition: HasDomain
    Description: Where DomainName's DNS record must point.
    Value: !GetAtt Domain.RegionalDomainName
  AlarmTopic:
    Condition: IsMonitored
    Value: !Ref AlarmTopic
