/** The parts of the API's bodies that the playground reads. */
declare namespace Wire {
  interface Page<T> {
    data: T[];
    nextCursor: string | null;
  }

  interface Account {
    id: string;
    name: string;
    scope: "full" | "chat";
  }

  interface Spark {
    id: string;
    ownerId: string;
    name: string;
    slug: string | null;
    discipline: string | null;
    description: string | null;
    /** Only for the owner. */
    systemPrompt?: string;
    isPublic: boolean;
    model?: string;
    fallbackModels?: string[];
    temperature?: number;
    maxOutputTokens?: number;
    memory?: "chat" | "endUser";
    mcpServers?: McpServer[];
  }

  interface McpServer {
    name: string;
    url: string;
    headers?: Record<string, string | null>;
    allowedTools?: string[];
    shared?: boolean;
  }

  interface Item {
    id: string;
    status: "pending" | "ready" | "failed";
    error?: string;
    title: string | null;
    excerpt: string | null;
    fileName: string | null;
    link: string | null;
    path: string | null;
    passages: number;
    createdAt: string;
  }

  interface Citation {
    displaySource: string;
    similarity: number;
    snippet: string;
    title?: string;
    url?: string;
    page?: number;
    itemId?: string;
    spans?: { start: number; end: number }[];
  }

  interface Chat {
    id: string;
    name: string;
    endUserId: string | null;
    instructions: string | null;
    updatedAt: string;
    sparks: { id: string; name: string }[];
  }

  interface AttachedFile {
    name: string;
    path: string;
  }

  interface StoredFile {
    name: string;
    type?: string;
    url?: string;
    status?: "ok" | "failed" | "timeout";
    error?: string;
  }

  interface Usage {
    inputTokens: number;
    cachedInputTokens: number;
    cacheWriteTokens: number;
    outputTokens: number;
  }

  interface Message {
    id: string;
    chatId?: string;
    parentId: string | null;
    siblingIds?: string[];
    role: "user" | "assistant" | "tool";
    content: string;
    createdAt: string;
    author?: string;
    model?: string;
    deleted?: boolean;
    finishReason?: string;
    feedback?: Rating;
    usage?: Usage;
    tool_calls?: { name: string; arguments: unknown }[];
    metadata?: {
      attachedFiles?: StoredFile[];
      attachments?: { name: string; truncated?: boolean }[];
      excerpted?: boolean;
      ignored?: string[];
      images?: { url: string; filename: string; description: string }[];
      ragCitations?: Citation[];
    };
  }

  interface Send {
    content: string;
    stream: true;
    metadata?: { attachedFiles: AttachedFile[] };
    parentMessageId?: string;
    provider?: string;
    model?: string;
  }

  interface Rating {
    rating: "up" | "down";
    comment?: string;
  }

  interface Feedback extends Rating {
    chatId: string;
    messageId: string;
    endUserId: string | null;
    updatedAt: string;
  }

  interface Memory {
    id: string;
    text: string;
    chatId: string | null;
    createdAt: string;
    updatedAt: string;
  }

  interface Trace {
    summary: string | null;
    recalled: string[];
    messages?: Message[];
    memories: string[];
    knowledge: Citation[];
    steps: Step[];
  }

  interface Step {
    type: "model" | "tool";
    outcome: string;
    milliseconds: number;
    provider?: string;
    model?: string;
    usage?: Usage;
    name?: string;
    arguments?: unknown;
    result?: string;
  }

  interface Context {
    summary: string | null;
    memories: Memory[];
    recalled: Message[];
    recent: Message[];
    knowledge: Citation[];
    estimatedTokens: number;
    pending: boolean;
  }

  interface Group {
    id: string;
    name: string;
    sparkCount: number;
    /** The name is null for one that is deleted, or closed to the account. */
    sparks: { id: string; name: string | null }[];
  }

  interface Panel {
    id: string;
    name: string;
    updatedAt: string;
    messageCount: number;
    groups: Group[];
    messages: { metadata?: { outputData: PanelResult } }[];
  }

  interface PanelResult {
    title: string;
    type: "scale" | "categorical" | "qualitative";
    groups: GroupResult[];
    failed: PanelFailure[];
    themesError?: string;
  }

  interface PanelFailure {
    sparkId: string;
    error: string;
    code: string;
  }

  interface GroupResult {
    group: string;
    value: string | null;
    distribution: { value: string; count: number }[];
    answers: { persona: string; value: string; message: string }[];
  }

  interface Thread {
    thread_id: number;
    thread_name: string;
    origin_application: string;
    updated_on: number;
  }

  interface ThreadMessage {
    message_id: number;
    parent_id: number | null;
    role: "user" | "assistant";
    message_payload: string;
    created_on: number;
  }

  interface ThreadContent {
    text?: string;
    summary?: string;
    tool_use?: { name: string; input: unknown };
    tool_result?: { content: { text?: string; json?: unknown }[] };
  }

  interface ThreadDescription {
    metadata: Thread;
    messages: ThreadMessage[];
  }
}

/** The parts of an OpenAPI document that the reference shows. */
declare namespace OpenAPI {
  interface Schema {
    $ref?: string;
    type?: string | string[];
    description?: string;
    enum?: string[];
    anyOf?: Schema[];
    items?: Schema;
    properties?: Record<string, Schema>;
    required?: string[];
  }

  type Schemas = Record<string, Schema>;
  type Content = Record<string, { schema: Schema; example?: object }>;

  interface Operation {
    operationId: string;
    summary: string;
    description?: string;
    tags: string[];
    security?: unknown[];
    parameters?: { name: string; in: string; required: boolean; description?: string }[];
    requestBody?: { content: Content };
    responses: Record<string, { description: string; content?: Content }>;
  }

  interface Document {
    info: { description: string };
    paths: Record<string, Record<string, Operation>>;
    components: { schemas: Schemas };
  }
}
